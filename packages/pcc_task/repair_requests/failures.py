"""The failed landings that still stand."""

from pcc_common.caller import Caller
from pcc_common.output import Record
from pcc_common.state import holds, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git
from pcc_task.children import MERGE
from pcc_task.repairing import landings, repairs


def standing(caller: Caller, only: Workspace | None = None) -> list[Record]:
    """Return the last failure of each workspace, or of ONLY one, that has not changed since."""
    listed = ("landings", "--standing", *([only.id] if only else []))
    found = {r["workspace_id"]: r for r in MERGE.records(*listed, directory=caller.repo.root)}
    for workspace in [only] if only else workspaces.open_in(caller.db, caller.repo.key):
        last = found.get(workspace.id)
        is_hidden = not last or last.get("code") == "held"
        if is_hidden and (earlier := _before_its_repair(caller, workspace)):
            found[workspace.id] = earlier
    return list(found.values())


def latest(caller: Caller, workspace: Workspace) -> list[Record]:
    """Return the workspace's last landing if that failed, whatever has changed since."""
    last = MERGE.records("landings", workspace.id, directory=caller.repo.root)[-1:]
    return [landing for landing in last if landing["status"] not in landings.NOT_FAILED]


def _before_its_repair(caller: Caller, workspace: Workspace) -> Record | None:
    """Return the failure that a repair began from, if the workspace is as it was then.

    A landing that was tried during the repair, or before that was restored, is the last on record.
    """
    tried = [repair for repair in repairs.of_workspace(caller.db, workspace.id) if repair.saved]
    if not tried or workspace.hold_kind == holds.REPAIR_HELD or not workspace.checkout:
        return None
    head = git.commit(workspace.path, "HEAD")
    same = (
        repair for repair in reversed(tried) if repair.given.tip == head != workspace.landed_tip
    )
    return next((repair.failed_landing for repair in same), None)
