"""Judging what a repairing agent left, and putting its workspace on its branch again."""

import json

from pcc_common.state import holds, sessions, workspaces
from pcc_common.state.holds import Hold
from pcc_common.state.store import Store
from pcc_common.state.workspaces import Workspace
from pcc_common.system import locks, log
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import snapshots
from pcc_task.repairing import commits, landings, repairs, working_tree
from pcc_task.repairing.checks import review
from pcc_task.repairing.repairs import FAILED, HELD, REPAIRED, UNCHANGED, Repair
from pcc_task.state import tasks
from pcc_task.state.tasks import Task


def conclude(db: Store, task: Task) -> Task:
    """End the repair that TASK ran, and return the task with the verdict as its outcome.

    The verdict is stored before it is carried out, so this can be cut off and called again.
    """
    repair = repairs.of_task(db, task.id)
    if repair.ended_at:
        return task
    workspace = workspaces.by_id(db, repair.workspace)
    checkout = workspace.checkout if workspace and repair.saved else None
    if not (workspace and checkout):
        why = "its workspace was removed meanwhile" if repair.saved else _why_it_stopped(task)
        return _end(db, task, repair._replace(verdict=FAILED, reason=why))
    if not repair.verdict:
        repair = repairs.update(db, repair, **_judge(db, task, repair, workspace, checkout))
    with locks.hold("repo", repair.repo):
        _keep_what_would_be_lost(repair, checkout)
        working_tree.switch(checkout, repair.new_tip or repair.given.tip, repair.branch)
        with db.transaction():
            if repair.new_tip:
                workspaces.move_base(db, workspace, repair.given.onto)
            workspaces.set_hold(db, workspace, _hold(repair, workspace))
            return _end(db, task, repair)


def _judge(
    db: Store, task: Task, repair: Repair, workspace: Workspace, checkout: Checkout
) -> dict[str, object]:
    """Return the columns that hold the verdict."""
    top, given = checkout.path, repair.given
    has_ended_well = task.outcome == tasks.SUCCEEDED
    tree = working_tree.files_of(checkout)
    if not task.base or tree == git.text(top, "rev-parse", f"{given.commit}^{{tree}}"):
        if has_ended_well:
            return {"verdict": UNCHANGED, "reason": "the agent changed nothing"}
        return {"verdict": FAILED, "reason": _why_it_stopped(task)}
    result = snapshots.commit(top, tree, [given.commit], f"pcc: repair of {workspace.name}")
    snapshots.keep(top, workspace.name, result)
    test = repair.failed_landing.get("test")
    found = review.review(top, given, tree, began=workspace.began, test=test)
    changes: dict[str, object] = {"result": result, "files": json.dumps(found.touched)}
    objections = found.objections
    if flagged := json.loads(task.flagged):
        objections.append(f"changes {log.listed(flagged)}, which could run code on this machine")
    if present := sessions.live_in(db, workspace.repo, workspace.path):
        # Their edits cannot be told from the agent's, and must not be taken from under them.
        objections.append(f"is mixed with the work of {present[0].name}, which began meanwhile")
    elif not has_ended_well:
        return changes | {"verdict": FAILED, "reason": _why_it_stopped(task)}
    elif found.unsettled and tree in _failed_trees(db, repair):
        return changes | {"verdict": UNCHANGED, "reason": "the agent did the same as last time"}
    elif found.unsettled:
        reason = f"the agent left conflict markers in {log.listed(found.unsettled)}"
        return changes | {"verdict": FAILED, "reason": reason}
    # With nothing of its own left on its branch, clean-up would take the workspace for merged.
    if found.keeps_own_change or present:
        squash = repair.failed_landing["status"] == landings.BLOCKED
        changes["new_tip"] = commits.repaired_tip(top, given, tree, squash=squash)
    if objections:
        return changes | {"verdict": HELD, "reason": f"its repair {', and '.join(objections)}"}
    return changes | {"verdict": REPAIRED}


def _failed_trees(db: Store, repair: Repair) -> set[str | None]:
    failed = (r for r in repairs.of_workspace(db, repair.workspace) if r.status == FAILED)
    return {git.ask(repair.repo, "rev-parse", f"{r.result}^{{tree}}") for r in failed if r.result}


def _keep_what_would_be_lost(repair: Repair, checkout: Checkout) -> None:
    """Save the checkout if it has files or commits that are neither the result nor the verdict."""
    top, given = checkout.path, repair.given
    known = list(filter(None, (given.tip, given.commit, repair.result, repair.new_tip)))
    trees = git.text(top, "rev-parse", *(f"{commit}^{{tree}}" for commit in known)).split()
    names = ["HEAD", *([f"refs/heads/{repair.branch}"] if repair.branch else [])]
    tips = list(filter(None, (git.commit(top, name) for name in names)))
    if working_tree.files_of(checkout) not in trees or not set(tips) <= set(known):
        snapshots.save(checkout, repair.name, also=tips)


def _why_it_stopped(task: Task) -> str:
    return task.fault or task.reason or "it was stopped"


def _hold(repair: Repair, workspace: Workspace) -> Hold | None:
    earlier = repair.earlier_hold
    if repair.verdict != HELD:
        return earlier
    ways = (
        f"`{repairs.diff_command(repair)}` shows it, "
        f"and `{repairs.restore_command(workspace.name)}` takes it back"
    )
    reasons = ", and ".join(filter(None, (earlier and earlier.text, repair.reason)))
    return Hold(holds.REPAIR_HELD, log.printable(f"{reasons} ({ways})"))


def _end(db: Store, task: Task, repair: Repair) -> Task:
    assert repair.verdict
    is_repaired = repair.verdict == REPAIRED
    was_stopped = task.outcome not in (None, tasks.SUCCEEDED)
    outcome = tasks.SUCCEEDED if is_repaired else task.outcome if was_stopped else tasks.FAILED
    with db.transaction():
        ended = repairs.end(db, repair, repair.verdict, repair.reason)
        return tasks.update(
            db,
            task,
            outcome=outcome,
            reason=ended.reason,
            tip=repair.new_tip,
            files=max(len(json.loads(repair.files)), is_repaired),
        )
