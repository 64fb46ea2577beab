"""Which branch some work is heading for, and which commit stands for that branch."""

from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.settings.shared import TARGET
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git
from pcc_common.vcs.repos import Repo
from pcc_common.work import branches
from pcc_merge import parents


def of(caller: Caller, workspace: Workspace | None) -> str:
    """Return the branch to land on. One stacked on a workspace that has ended takes its target."""
    if workspace is None:
        return caller.config.get(TARGET) or branches.default(caller.repo, caller.config)
    target, seen, parent = workspace.target, set(), parents.of(caller, workspace)
    while target not in seen:
        seen.add(target)
        owners = workspaces.on_branch(caller.db, workspace.repo, target)
        ended = parent if parent and parent.ended_at and parent.target != target else None
        if not owners and not ended:
            break
        now = git.commit(caller.repo.key, f"refs/heads/{target}")
        # Its agent may have run `git branch -m`, and then the branch is not known as its own.
        if ended and now and now == ended.tip != ended.began:
            target = ended.target
        elif owners and now is None:
            target = branches.of(owners[-1]) if owners[-1].is_open else owners[-1].target
        elif owners and owners[-1].state == workspaces.LANDED and now == owners[-1].tip:
            target = owners[-1].target
    return target


def newest(repo: Repo, target: str, *, holding: str | None = None) -> str:
    """Return TARGET's commit, or its remote-tracking branch's if ahead or alone with HOLDING."""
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
