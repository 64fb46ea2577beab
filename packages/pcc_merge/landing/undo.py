"""Taking back the last landing."""

from pcc_common.caller import Caller
from pcc_common.errors import PccError, Refused
from pcc_common.state import event_kinds, events, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log
from pcc_common.tools import Sibling
from pcc_common.vcs import git
from pcc_common.work import snapshots
from pcc_merge.landing import attempts, ledger, verdicts
from pcc_merge.landing.ledger import Landing
from pcc_merge.landing.outcomes import UNDONE, Outcome
from pcc_merge.landing.target import Target

NOT_RESTORED = "not_restored"
_SESSION = Sibling("session", used_by=__name__)
_WATCH = Sibling("merge_watch", used_by=__name__)


def last(caller: Caller, *, dry_run: bool) -> Outcome:
    """Undo the last landing, or finish an undo that was cut off. Hold the landing lock."""
    if not dry_run and (resumed := recover(caller)):
        return resumed
    landings = ledger.select(caller, ledger.LANDED)
    workspace = workspaces.by_id(caller.db, landings[-1].workspace) if landings else None
    if not workspace:
        raise Refused("there is no landing to undo in this repository.")
    landing = landings[-1]
    target = Target(caller, landing.target)
    try:
        if not dry_run:
            target.wait_for_idle()
        _require_untouched(caller, landing, target)
    except Refused as refusal:
        raise Refused(f"cannot undo the landing of {workspace.name}: {refusal}") from None
    if dry_run:
        remark = _untested_remark(caller, landing)
        return Outcome(workspace.name, landing.target, UNDONE, remark, previous=landing.result)
    snapshots.keep(caller.repo.key, workspace.name, landing.result)
    ledger.mark(caller, landing, ledger.UNDOING)
    return _carry_out(caller, landing, workspace)


def recover(caller: Caller) -> Outcome | None:
    for landing in ledger.select(caller, ledger.UNDOING):
        workspace = workspaces.by_id(caller.db, landing.workspace)
        tip = Target(caller, landing.target).tip
        if not workspace:
            ledger.drop(caller, landing)
        elif tip and tip != landing.result and git.is_ancestor(landing.repo, landing.result, tip):
            ledger.mark(caller, landing, ledger.LANDED)
        else:
            log.say(f"finishing the undo of {workspace.name}, which was cut off.")
            return _carry_out(caller, landing, workspace)
    return None


def _require_untouched(caller: Caller, landing: Landing, target: Target) -> None:
    revert = f"Use `git revert {landing.previous[:10]}..{landing.result[:10]}`."
    tips = target.tips
    if tips.pop(target.name, None) != landing.result:
        raise Refused(f"{landing.target} has moved on since. {revert}")
    if any(git.is_ancestor(caller.repo.key, landing.result, tip) for tip in tips.values()):
        raise Refused(f"it has been pushed. {revert}")
    # A commit would move the target on, and so rule the undo out.
    target.require_room(landing.result, landing.previous, way_out="Stash")


def _carry_out(caller: Caller, landing: Landing, workspace: Workspace) -> Outcome:
    target = Target(caller, landing.target)
    if target.tip == landing.result:
        try:
            target.retreat(landing.result, landing.previous, f"pcc land: undo {workspace.name}")
        except PccError:
            ledger.mark(caller, landing, ledger.LANDED)
            raise
    workspaces.record_landing(caller.db, workspace, landing.earlier_tip, landing.earlier_commit)
    reason, code = _untested_remark(caller, landing), None
    is_still_there = workspace.borrowed in (workspaces.WORKTREE, workspaces.COMMITS)
    if not is_still_there and (not workspace.is_open or workspace.step):
        reply = _SESSION.ask("restore", workspace.id, directory=caller.repo.root)
        if reply.error:
            reason = f"its commits are at {landing.tip}, but it was not restored: {reply.error}"
            code = NOT_RESTORED
    # If it was rebased since, the landed commits are its own again.
    if git.is_ancestor(caller.repo.key, landing.result, workspace.base):
        workspaces.move_base(caller.db, workspace, landing.previous)
    what = f"The landing of {workspace.name} on {landing.target} was undone"
    once = f"undo:{landing.id}"
    target.tell_occupants(what, landing.result, landing.previous, once)
    data: event_kinds.Landed = {
        "name": workspace.name,
        "target": landing.target,
        "commit": landing.result,
    }
    events.post(
        caller.db,
        landing.repo,
        event_kinds.LANDING_UNDONE,
        f"{what}.",
        to=workspace.id,
        data=data,
        once=once,
    )
    ledger.record_undo(caller, landing, workspace.name)
    _tell_subscribers(caller, landing)
    outcome = Outcome(
        workspace.name, landing.target, UNDONE, reason, landing.previous, landing.result
    )
    return attempts.remember(caller, workspace, outcome._replace(tip=landing.tip, code=code))


def _untested_remark(caller: Caller, landing: Landing) -> str | None:
    """Warn if the commit before LANDING was tested only together with later ones of its batch."""
    others = (other for other in ledger.select(caller, ledger.LANDED) if other.id != landing.id)
    if not landing.batch or all(other.batch != landing.batch for other in others):
        return None
    if any(not verdict.failure for verdict in verdicts.of(caller, landing.previous)):
        return None
    return (
        f"that leaves {landing.target} at {landing.previous[:10]}, in the middle of a batch: "
        "a commit that was not tested by itself. Test it, or undo again."
    )


def _tell_subscribers(caller: Caller, landing: Landing) -> None:
    """Poll now for those who were told of the merge. They have stopped waiting for a poll."""
    told = events.of_kind(caller.db, landing.repo, event_kinds.BRANCH_MERGED)
    if any(event.data["target_commit"] == landing.result for event in told):
        reply = _WATCH.ask("poll", "--quiet", "--offline", directory=caller.repo.root)
        if reply.error:
            log.say(f"its subscribers will hear of this at the next poll: {reply.error}")
