"""The last step of a landing: move the target to what passed, or hand that to the forge."""

from collections.abc import Sequence

from pcc_common.errors import PccError, Refused
from pcc_common.state import workspaces
from pcc_common.vcs import git
from pcc_common.work import branches
from pcc_merge import rewriting
from pcc_merge.landing import finalize, ledger, preconditions
from pcc_merge.landing.candidates import AlreadyThere, Candidate
from pcc_merge.landing.outcomes import LANDED, Options, Outcome
from pcc_merge.landing.pull_request import PullRequest
from pcc_merge.landing.remote import Remote
from pcc_merge.landing.target import Target, TargetCheckout
from pcc_merge.pulls import opening
from pcc_merge.results import blocked_by_removal, require_not_removed


def first_refusal(
    options: Options, target: Target, candidates: Sequence[Candidate], *, tested: bool
) -> tuple[Candidate, Refused] | None:
    """Return the first candidate that something has blocked since it was prepared, and why."""
    caller, checkout = target.caller, None
    if not options.by_pull_request:
        target.wait_for_idle()
        checkout = TargetCheckout(target)
    claims = preconditions.Claims(caller, len(candidates))
    for candidate in candidates:
        try:
            workspace = require_not_removed(caller, candidate.workspace)
            preconditions.require_accepted(workspace, options)
            if checkout:
                checkout.require_room(candidate.changes)
            if tested:  # Tests take time, in which a claim may have been made.
                with blocked_by_removal(caller, workspace):
                    claims.require_free(workspace, list(candidate.changes))
        except Refused as refusal:
            return candidate, refusal
    return None


def publish(
    options: Options, target: Target, candidates: Sequence[Candidate], outcomes: Sequence[Outcome]
) -> list[Outcome] | None:
    """Move TARGET in one step to the last of CANDIDATES, and complete and store their OUTCOMES.

    Return None if the target or its remote has moved meanwhile. After a Refused nothing has moved.
    """
    caller, old, new = target.caller, candidates[0].previous, candidates[-1].commit
    if options.by_pull_request:
        workspace = candidates[0].workspace
        with opening.lock(caller.repo, branches.of(workspace)):
            sent = PullRequest(options, target, workspace).send(outcomes[0])
        return [sent] if sent else None
    landings = ledger.begin(caller, target.name, candidates)
    why = f"pcc land: {', '.join(candidate.workspace.name for candidate in candidates)}"
    remark = None
    try:
        if not options.push:
            is_published = target.advance(old, new, why)
        elif is_published := _push(target, old, new):
            remark = _follow_remote(target, old, new, why)
    except Refused:
        ledger.drop(caller, *landings)
        raise
    if not is_published:
        ledger.drop(caller, *landings)
        return None
    rewriting.finish(caller.repo.root, {a: b for c in candidates for a, b in c.copied.items()})
    done = [outcome._replace(pushed=options.push, reason=remark) for outcome in outcomes]
    return finalize.finish(target, landings, done)


def acknowledge(options: Options, target: Target, work: AlreadyThere) -> Outcome:
    """Record that the target holds WORK, push the target for --push, and reclaim the workspace."""
    caller, workspace = target.caller, work.workspace
    has_ended = workspace.state == workspaces.LANDED
    reason = "it had landed already." if has_ended else f"{work.where} had its work already."
    outcome = Outcome(workspace.name, target.name, LANDED, reason, tip=work.tip or None)
    if options.dry_run:
        return outcome._replace(reclaimed=has_ended)
    if options.push and not Remote(target).push(work.commit):
        problem = f"{target.name} has its work, but has diverged from its remote."
        raise Refused(f"{problem} Pull, then land again.", code="diverged")
    recorded = workspace.landed_commit if work.tip == workspace.landed_tip else None
    if not (has_ended or (recorded and git.is_ancestor(workspace.repo, recorded, work.commit))):
        finalize.note(caller, workspace, work.tip, work.commit)
    reclaimed = workspace.id in finalize.reclaim(caller, [workspace])
    return outcome._replace(commit=work.commit, reclaimed=reclaimed, pushed=options.push)


def _push(target: Target, old: str, new: str) -> bool:
    """Push before anything moves here, since the remote may refuse."""
    if target.tip != old:
        return False
    target.require_room(old, new)
    return Remote(target).push(new)


def _follow_remote(target: Target, old: str, new: str, why: str) -> str | None:
    """Move the local target to what was pushed. Return a remark if it cannot be moved."""
    try:
        if target.advance(old, new, why):
            return None
        cause = "it has moved meanwhile."
    except PccError as error:
        cause = str(error)
    return f"it was pushed, but the local {target.name} needs a pull: {cause}"
