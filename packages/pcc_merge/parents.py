"""The workspace or branch that a workspace is stacked on, and what has become of it since."""

from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git, reflogs
from pcc_common.work import branches, merged


def of(caller: Caller, workspace: Workspace | None) -> Workspace | None:
    return workspaces.by_id(caller.db, workspace.parent) if workspace and workspace.parent else None


def tip_of(parent: Workspace) -> str | None:
    """Return a parent's newest commit, which is its last if it has ended."""
    if parent.ended_at is not None:
        return parent.tip
    return git.commit(parent.repo, f"refs/heads/{branches.of(parent)}")


def replaced(
    caller: Caller,
    workspace: Workspace,
    start: str,
    commits: set[str],
    onto: str,
    landings: dict[str, str],
) -> list[str]:
    """Return those of COMMITS that are an earlier form of a parent whose present form ONTO holds.

    START is where the workspace's own commits were last known to begin.
    """
    key = caller.repo.key
    if parent := of(caller, workspace):
        tip = tip_of(parent)
        has_arrived = tip and (
            git.is_ancestor(key, landings.get(tip, tip), onto)
            or merged.of_workspace(caller.repo, parent, tip, [onto])
        )
        if not has_arrived or parent.state == workspaces.DISCARDED:
            return []
        return sorted({start, *made_on(caller, branches.of(parent))} & commits)
    if start not in commits:
        return []
    # A plain branch. If the default one lost commits, the user is asked what to do with them.
    history = [entry.commit for entry in reflogs.of(caller.repo, workspace.target)]
    is_followed = (
        start in history
        and git.is_ancestor(key, history[0], onto)
        and workspace.target != _default_branch(caller)
    )
    return [start] if is_followed else []


def _default_branch(caller: Caller) -> str | None:
    try:
        return branches.default(caller.repo, caller.config)
    except UsageError:
        return None


def made_on(caller: Caller, branch: str) -> set[str]:
    """Return the commits that were made on BRANCH. A child may have been rebased onto any."""
    return {entry.commit for entry in reflogs.of(caller.repo, branch) if entry.is_work}
