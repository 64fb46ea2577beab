"""Saving a workspace, and putting there the files and the brief that its repair starts from."""

import json

from pcc_common.errors import Refused
from pcc_common.state import holds, sessions, workspaces
from pcc_common.state.holds import Hold
from pcc_common.state.store import Store
from pcc_common.state.workspaces import Workspace
from pcc_common.system import locks, log
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import snapshots
from pcc_task.box.job import Job
from pcc_task.children import MERGE, SYNC, Cancelled
from pcc_task.repairing import brief, commits, landings, repairs, turns, working_tree
from pcc_task.repairing.combination import Combination
from pcc_task.repairing.repairs import Repair
from pcc_task.state.tasks import OVER_BUDGET, SUCCEEDED

_UNFIT_HOLDS = (holds.TASK_RUNNING, holds.WORK_IN_BOX, holds.REPAIR_HELD)


def combine_with_target(job: Job) -> None:
    """Wait for the repair's turn, then detach the workspace at its work on the newest target."""
    repair = repairs.of_task(job.db, job.task.id)
    if not repair.saved:
        if job.task.budget == 0 and repairs.spent_on(job.db, repair.workspace):
            job.save(outcome=OVER_BUDGET, reason="the work and its repairs have used their budget")
            return
        repair = _save(job, _wait_for_turn(job, repair))
    given, landing = repair.given, repair.failed_landing
    if landing["status"] == landings.CONFLICT and not given.conflicts:
        reason = f"it no longer conflicts with {given.target}, so no agent was run"
        tip, tree = given.commit, f"{given.commit}^{{tree}}"
        if not given.replayed:
            tip = commits.repaired_tip(job.repo.root, given, tree, squash=False)
        repairs.update(job.db, repair, verdict=repairs.REPAIRED, new_tip=tip, reason=reason)
        job.save(outcome=SUCCEEDED)
        return
    with locks.hold("repo", job.repo.key):
        working_tree.switch(require_checkout(job.workspace), given.commit, None)
    if given.conflicts and not job.spec.in_workspace:
        _require_all_go_to_the_box(job, given.conflicts)
    if not job.spec.prompt.startswith(brief.opening(landing, given)):
        job.set_prompt(_brief(job, repair))


def require_checkout(workspace: Workspace) -> Checkout:
    if workspace.is_open and not workspace.step and (checkout := workspace.checkout):
        return checkout
    raise Refused(f"its workspace is gone. See `pcc session restore {workspace.name}`.")


def require_at_rest(db: Store, workspace: Workspace) -> Checkout:
    """Return the workspace's checkout, unless someone is working there."""
    checkout = require_checkout(workspace)
    if sessions.live_in(db, workspace.repo, workspace.path):
        raise Refused("an agent is working in it. Try again when that has ended.")
    if operation := checkout.operation:
        raise Refused(f"it is in the middle of a {operation}. Finish or abort that first.")
    return checkout


def require_fit(db: Store, workspace: Workspace, tip: str | None) -> Checkout:
    """Return the workspace's checkout, if it is as it was when landing its commit TIP failed."""
    if (hold := workspace.held) and hold.kind in _UNFIT_HOLDS:
        raise Refused(f"{hold.text.rstrip('.')}.")
    checkout = require_at_rest(db, workspace)
    if work := working_tree.work_in(checkout):
        raise Refused(
            f"it has uncommitted work in {log.listed(change.path for change in work)}. "
            "Commit that, and land it again."
        )
    if tip and tip != git.commit(checkout.path, "HEAD"):
        raise Refused("it has changed since its landing failed. Land it again first.")
    return checkout


def _wait_for_turn(job: Job, repair: Repair) -> Repair:
    landing, workspace = repair.failed_landing, job.workspace
    path = require_checkout(workspace).path
    fork = git.ask(path, "merge-base", "HEAD", landing.get("onto") or workspace.base)
    paths = {*git.changed(path, fork or workspace.base, "HEAD"), *landing.get("conflicts", ())}
    if not (taken := turns.wait(job, repair, paths)):
        raise Cancelled
    if why := landings.why_target_is_red(job.repo.root, landing["target"]):
        raise Refused(why)
    return taken


def _save(job: Job, repair: Repair) -> Repair:
    """Store all that is needed to go back. Nothing in the workspace changes before this."""
    require_fit(job.db, job.workspace, repair.failed_landing.get("tip"))
    given = Combination.of(job.children.ask(MERGE, "combine", repair.workspace)[0])
    with locks.hold("repo", job.repo.key):
        workspace = job.workspace
        checkout = require_fit(job.db, workspace, given.tip)
        working_tree.require_room(checkout, given.tip, given.commit)
        saved = snapshots.save(checkout, workspace.name, also=[given.commit])
        with job.db.transaction():
            text = f"it is being repaired (`pcc task kill {job.task.id}` stops that)"
            workspaces.set_hold(job.db, workspace, Hold(holds.REPAIRING, text))
            return repairs.update(
                job.db,
                repair,
                saved=saved,
                branch=checkout.branch,
                base=workspace.base,
                hold=workspace.held and json.dumps(workspace.held),
                combination=json.dumps(given._asdict()),
            )


def _require_all_go_to_the_box(job: Job, conflicts: list[str]) -> None:
    """The agent could not settle a file that it is not given, and the brief would quote it."""
    listed = job.children.ask(SYNC, "list", "--all", job.workspace.path)
    left_out = [r["path"] for r in listed if r.get("status") in ("withheld", "excluded")]
    folders = tuple(f"{path.rstrip('/')}/" for path in left_out)
    if kept_out := [path for path in conflicts if f"{path}/".startswith(folders)]:
        raise Refused(
            f"it conflicts in {log.listed(kept_out)}, which is kept out of boxes. "
            "Settle that by hand."
        )


def _brief(job: Job, repair: Repair) -> str:
    landing = repair.failed_landing
    earlier = [r for r in repairs.of_workspace(job.db, repair.workspace) if r.id != repair.id]
    failed = earlier[-1] if earlier and earlier[-1].status == repairs.FAILED else None
    return brief.write(
        job.repo.root,
        landing,
        repair.given,
        prompt=job.spec.prompt,
        test=landing.get("test"),
        last_try=failed.reason if failed and failed.result else None,
    )
