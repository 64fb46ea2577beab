"""Whether a workspace holds work. It is counted against the target, and in doubt it does."""

import os
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.errors import PccError, explain
from pcc_common.state.workspaces import Workspace
from pcc_common.system.wording import counted
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import branches, merged, snapshots
from pcc_session.checkout import hidden_changes, worktrees


class WorkAssessment(NamedTuple):
    work: str | None
    """What would be lost with it, in words. None if nothing."""
    tips: tuple[str, ...] = ()
    """The commits of its HEAD and its branch, as they were judged."""
    merge: merged.Merge | None = None


def assess(caller: Caller, workspace: Workspace) -> WorkAssessment:
    try:
        return _assess(caller, workspace)
    except (PccError, OSError) as error:
        return WorkAssessment(f"files that could not be checked ({explain(error)})")


def _assess(caller: Caller, workspace: Workspace) -> WorkAssessment:
    checkout = workspace.checkout
    if not checkout and (os.path.lexists(workspace.path) or worktrees.git_dir(workspace)):
        return WorkAssessment(f"a folder that was moved or damaged ({workspace.path})")
    found = tips(workspace, checkout)
    targets = target_commits(caller, workspace)
    work = uncommitted(checkout) if checkout else []
    merges = {tip: merged.of_workspace(caller.repo, workspace, tip, targets) for tip in found}
    unmerged = {tip for tip, merge in merges.items() if not merge}
    if own := _count(workspace, unmerged, [workspace.base, *targets]):
        work.insert(0, f"{counted(own, 'commit')} not in {workspace.target}")
    merge = next(filter(None, merges.values()), None)
    return WorkAssessment(" and ".join(work) or None, found, merge)


def tips(workspace: Workspace, checkout: Checkout | None) -> tuple[str, ...]:
    """Return HEAD, and the workspace's own branch if the agent has left it."""
    head = checkout and git.commit(checkout.path, "HEAD")
    if checkout and checkout.branch == workspace.branch and not checkout.operation:
        return (head,) if head else ()
    branch = git.commit(workspace.repo, f"refs/heads/{workspace.branch}")
    return tuple(dict.fromkeys(tip for tip in (head, branch) if tip))


def target_commits(caller: Caller, workspace: Workspace) -> list[str]:
    """Return its target's tips, or the default branch's if the target is gone."""
    found = branches.tips(caller.repo, workspace.target)
    found = found or branches.tips(caller.repo, branches.default(caller.repo, caller.config))
    # Against its own branch, all its work would seem to have landed.
    return [commit for ref, commit in found.items() if ref != f"refs/heads/{workspace.branch}"]


def uncommitted(checkout: Checkout) -> list[str]:
    tracked = hidden_changes.index(checkout)
    changed = len(snapshots.changes(checkout)) + len(hidden_changes.hidden_edits(checkout, tracked))
    work = [counted(changed, "uncommitted file")] if changed else []
    if checkout.operation:
        work.append(f"an unfinished {checkout.operation}")
    if hidden_changes.has_unpushed_submodule(checkout, tracked):
        work.append("unpushed commits in a submodule")
    return work


def _count(workspace: Workspace, tips: set[str], others: list[str]) -> int:
    if tips.issubset(others):
        return 0
    listing = ("rev-list", "--count", "--ignore-missing", *tips, "--not", *others)
    return int(git.text(workspace.repo, *listing))
