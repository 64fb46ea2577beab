"""Which branch some work is heading for, and which commit stands for that branch."""

from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.settings.shared import TARGET
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git
from pcc_common.vcs.repos import Repo
from pcc_common.work import branches


def of(caller: Caller, workspace: Workspace | None) -> str:
    """A workspace that was stacked on one that has since landed takes over that one's target."""
    if workspace is None:
        return caller.config.get(TARGET) or branches.default(caller.repo, caller.config)
    target, seen = workspace.target, set()
    while target not in seen:
        seen.add(target)
        owners = workspaces.on_branch(caller.db, workspace.repo, target)
        if owners and owners[-1].state == workspaces.LANDED:
            now = git.commit(caller.repo.key, f"refs/heads/{target}")
            target = owners[-1].target if now in (None, owners[-1].tip) else target
    return target


def newest(repo: Repo, target: str, *, holding: str | None = None) -> str:
    """The local TARGET, or its remote twin if that is ahead or alone has the commit HOLDING."""
    tips = list(dict.fromkeys(branches.tips(repo, target).values()))
    if len(tips) == 2 and holding:
        tips = [tip for tip in tips if git.is_ancestor(repo.key, holding, tip)] or tips
    if len(tips) == 2 and git.is_ancestor(repo.key, *tips):
        return tips[1]
    if found := tips[0] if tips else git.commit(repo.key, target):
        return found
    raise UsageError(
        f"there is no branch or commit named {target!r}. Name another with --target.",
        code="not_found",
    )
