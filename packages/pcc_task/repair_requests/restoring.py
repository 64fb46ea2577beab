"""Taking a repair back."""

import time

from pcc_common.errors import Refused
from pcc_common.state import workspaces
from pcc_common.state.store import Store
from pcc_common.state.workspaces import Workspace
from pcc_common.system import locks, log
from pcc_common.vcs import git
from pcc_common.work import snapshots
from pcc_task.repairing import concluding, repairs, setting_up, working_tree
from pcc_task.repairing.repairs import Repair
from pcc_task.state import tasks


def restore(db: Store, workspace: Workspace) -> Repair:
    """Put the workspace back as it was before its latest repair. What it has now is saved."""
    if workspace.state == workspaces.LANDED:
        raise Refused("it has landed. `pcc undo` takes a landing back.")
    if running := close_if_abandoned(db, workspace):
        raise Refused(
            f"it is being repaired. `pcc task kill {running.task}` stops and restores it."
        )
    standing = [r for r in repairs.of_workspace(db, workspace.id) if r.can_be_restored]
    if not standing:
        raise Refused("no repair has changed it. See `pcc task repair --list`.")
    repair = standing[-1]
    with locks.hold("repo", workspace.repo):
        checkout = setting_up.require_at_rest(db, workspace)
        if not git.commit(checkout.path, repair.given.tip):
            raise Refused(f"{repair.saved}, which held it as it was, has been purged.")
        if repair.new_tip:
            working_tree.require_room(checkout, working_tree.files_of(checkout), repair.given.tip)
            branch = repair.branch and git.commit(checkout.path, f"refs/heads/{repair.branch}")
            saved = snapshots.save(checkout, workspace.name, also=filter(None, [branch]))
            log.say(f"what {workspace.name} had until now is kept as {saved}.")
            working_tree.switch(checkout, repair.given.tip, repair.branch)
        with db.transaction():
            if repair.new_tip and repair.base:
                workspaces.move_base(db, workspace, repair.base)
            workspaces.set_hold(db, workspace, repair.earlier_hold)
            return repairs.update(db, repair, restored_at=time.time())


def close_if_abandoned(db: Store, workspace: Workspace) -> Repair | None:
    """End a repair whose task was given up half-way. Return one that is really under way."""
    if not (running := repairs.under_way(db, workspace.id)):
        return None
    task = tasks.by_id(db.require(tasks.SCHEMA), running.task or "")
    if not task.is_settled:
        return running
    concluding.conclude(db, task)
    return None
