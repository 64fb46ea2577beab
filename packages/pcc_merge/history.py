"""Which of a branch's commits are its own, and which the target already has in another form."""

from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git
from pcc_common.work import merged
from pcc_merge import parents
from pcc_merge.memory_repo import Workbench

_RECENT_LANDINGS = 20


class Past(NamedTuple):
    landed: list[str]
    """Commits of the branch that the target has under other ids, with all before them."""
    carried: str | None = None
    """The last commit from before the workspace's base that the target lacks."""


def recorded(caller: Caller) -> dict[str, str]:
    """Return each tip that is known to have landed, with the commit it became, oldest first."""
    rows = workspaces.with_landings(caller.db, caller.repo.key)
    return {w.landed_tip: w.landed_commit for w in rows if w.landed_tip and w.landed_commit}


def landed_among(key: str, commits: set[str], onto: str, landings: dict[str, str]) -> list[str]:
    return [tip for tip in commits & landings.keys() if git.is_ancestor(key, landings[tip], onto)]


def ahead(key: str, tip: str, *others: str) -> set[str]:
    return set(git.text(key, "rev-list", tip, "--not", *others).split())


def past(
    caller: Caller,
    workspace: Workspace | None,
    tip: str,
    onto: str,
    also: dict[str, str] | None = None,
) -> Past:
    """Return which commits of TIP have landed or are not its own. ALSO has further landings."""
    key = caller.repo.key
    landings = recorded(caller) | (also or {})
    commits = ahead(key, tip, onto)
    landed = landed_among(key, commits, onto, landings)
    if landed:
        commits = ahead(key, tip, onto, *landed)
    # The agent may have rebased, or switched to a branch that has only some of the base.
    start = git.ask(key, "merge-base", workspace.base, tip) if workspace and commits else None
    if (
        workspace
        and start
        and (earlier := parents.replaced(caller, workspace, start, commits, onto, landings))
    ):
        return Past([*landed, *earlier])
    if start is None or start not in commits:
        return Past(landed)
    in_a_landing = any(
        git.is_ancestor(key, start, old) and git.is_ancestor(key, new, onto)
        for old, new in list(landings.items())[-_RECENT_LANDINGS:]
    )
    if in_a_landing or merged.find(caller.repo, start, onto):
        return Past([*landed, start])
    return Past(landed, start)


def grafted(bench: Workbench, onto: str, landed: list[str]) -> str:
    """Return ONTO as if LANDED were merged into it, so that a merge takes only what came after."""
    return bench.commit(f"{onto}^{{tree}}", onto, *landed) if landed else onto
