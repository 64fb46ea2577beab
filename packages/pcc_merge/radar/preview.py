"""The conflicts of one branch or checkout with its target."""

from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git
from pcc_common.work import snapshots
from pcc_merge import history, occupants, targets, trial_merge, workspace_lookup
from pcc_merge.memory_repo import workbench
from pcc_merge.radar import conflicts
from pcc_merge.radar.conflicts import Hit


def conflicts_of(caller: Caller, branch: str | None, target: str | None) -> list[Hit]:
    """Merge BRANCH with its target; by default the caller's checkout, with uncommitted work."""
    key = caller.repo.key
    name, workspace, tip = _here(caller) if branch is None else _named(caller, branch)
    target = target or targets.of(caller, workspace)
    onto = targets.newest(caller.repo, target)
    if not (fork := git.ask(key, "merge-base", tip, onto)):
        raise UsageError(f"{name} and {target} have no history in common. Name another --target.")
    landed = history.landed_among(
        key, history.ahead(key, tip, onto), onto, history.recorded(caller)
    )
    with workbench(caller.repo, keep_objects=False) as bench:
        if branch is None and caller.checkout.path != key:
            occupants.require_at_rest(caller.checkout, "this checkout", UsageError)
            status = git.fields(caller.checkout.path, *snapshots.STATUS, env=bench.without_filters)
            work = snapshots.changes(caller.checkout, status)
            tip = bench.commit(snapshots.tree(caller.checkout, work, env=bench.for_snapshots), tip)
        trial = trial_merge.merge(bench, tip, history.grafted(bench, onto, landed))
        began = (workspace and git.commit(key, workspace.began)) or fork
        found = conflicts.textual(trial) + conflicts.inspected(bench, trial, began, onto)
    return [one.between([name, target], []) for one in found]


def _here(caller: Caller) -> tuple[str, Workspace | None, str]:
    workspace = workspaces.at(caller.db, caller.repo.key, caller.checkout.path)
    if tip := git.commit(caller.checkout.path, "HEAD"):
        return workspace.name if workspace else caller.checkout.branch or "HEAD", workspace, tip
    raise UsageError("this checkout has no commit yet. Make a first one.")


def _named(caller: Caller, name: str) -> tuple[str, Workspace | None, str]:
    candidates = workspace_lookup.with_work(caller)
    if tip := git.commit(caller.checkout.path, name):
        return name, next((w for w in candidates if w.branch == name), None), tip
    for workspace in candidates:
        if name in (workspace.name, workspace.id):
            head = "HEAD" if workspace.checkout else f"refs/heads/{workspace.branch}"
            if tip := git.commit((workspace.checkout or caller.checkout).path, head):
                return workspace.name, workspace, tip
    raise UsageError(
        f"there is no branch, commit or workspace named {name!r}. See `git branch`.",
        code="not_found",
    )
