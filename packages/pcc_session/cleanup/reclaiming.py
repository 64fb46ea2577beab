"""Removing a workspace only if nothing would go with it."""

from pcc_common import agents
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state import workspaces
from pcc_common.state.sessions import Session
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log
from pcc_common.system.wording import counted
from pcc_session.checkout import unlanded_work
from pcc_session.recovery import moves
from pcc_session.removal import leftovers, removal, teardown, trash


def reclaim(caller: Caller, workspace: Workspace, *, dry_run: bool = False) -> Workspace:
    """Remove it if it is empty or merged, or raise `removal.Kept`."""
    removal.check(caller.db, workspace)
    judged = unlanded_work.assess(caller, workspace)
    if _has_been_taken(caller, workspace):
        raise removal.Kept(workspace, "another command has just taken it.")
    if judged.work:
        raise removal.Kept(workspace, f"it has {judged.work}. Resume, land or discard it.")
    if dry_run:
        if workspace.borrowed != workspaces.WORKTREE:
            removal.check_neighbours(workspace)
        state = workspaces.LANDED if judged.merge else workspaces.DISCARDED
        return workspace._replace(state=state, reason=_reason(judged))
    return _remove(caller, workspace, judged)


def after(caller: Caller, session: Session) -> None:
    """Remove an ended session's workspace or leave it parked, and tell the person."""
    moves.follow(caller)
    workspace = workspaces.by_id(caller.db, session.address)
    if not workspace or not workspace.is_open:
        return
    name, judged = workspace.name, unlanded_work.assess(caller, workspace)
    if _has_been_taken(caller, workspace):
        return
    if judged.work or workspace.kept:
        ways = _next_steps(workspace, judged, session)
        log.say(f"parked {name} with {judged.work or 'no changes'}. {ways}")
        leftovers.name(caller.db, workspace)
        return
    try:
        _remove(caller, workspace, judged)
    except PccError as error:
        log.say(str(error))
        return
    if workspace.borrowed == workspaces.WORKTREE:
        return
    bundle = trash.bundles(workspace.id)[-1]
    saved = [counted(len(bundle.paths), "ignored file")] if bundle.paths else []
    if bundle.note.left_commits and not judged.merge:
        saved.append("reflog, with commits that are on no branch")
    if saved:
        what = " and its ".join(saved)
        log.say(f"removed {name}; `pcc session restore {name}` brings back its {what}.")


def _next_steps(
    workspace: Workspace, judged: unlanded_work.WorkAssessment, session: Session
) -> str:
    """Return advice on how to go on with a parked workspace, by commands that will work."""
    name, checkout = workspace.name, workspace.checkout
    command = "" if agents.of_program(session.program) else " -- COMMAND"
    resume = f"Go on with `pcc session resume {name}{command}`"
    if not judged.work or not checkout or checkout.operation:
        return f"{resume}."
    flag = " --commit MESSAGE" if "uncommitted" in judged.work else ""
    return f"{resume}, or land it with `pcc land {name}{flag}`."


def _has_been_taken(caller: Caller, workspace: Workspace) -> bool:
    """Whether another command has taken it since it was judged, which is done outside the lock."""
    now = workspaces.by_id(caller.db, workspace.id)
    return not now or not now.is_open or bool(now.step)


def _remove(
    caller: Caller, workspace: Workspace, judged: unlanded_work.WorkAssessment
) -> Workspace:
    if judged.merge and judged.tips and workspace.landed_tip != judged.tips[0]:
        landing = {"landed_tip": judged.tips[0], "landed_commit": judged.merge.commit}
        workspace = workspaces.update(caller.db, workspace, **landing)
    teardown.run(caller, workspace, must_succeed=True)
    return removal.remove(caller.db, workspace, _reason(judged), judged)


def _reason(judged: unlanded_work.WorkAssessment) -> str:
    return removal.MERGED if judged.merge else removal.EMPTY
