"""The last step of a landing: move the target to a candidate that passed."""

from pcc_common.caller import Caller
from pcc_common.errors import Refused
from pcc_common.vcs import git
from pcc_merge.landing import finalize, ledger, preconditions
from pcc_merge.landing.outcomes import Outcome
from pcc_merge.landing.prepare import Candidate
from pcc_merge.landing.target import Target
from pcc_merge.results import BLOCKED


def publish(
    caller: Caller, target: Target, candidate: Candidate, outcome: Outcome, *, tested: bool
) -> Outcome | None:
    """Move TARGET to CANDIDATE. Return None if the target has moved meanwhile."""
    workspace, previous, commit = candidate.workspace, candidate.previous, candidate.commit
    target.wait_for_idle()
    if tested:  # Tests take time, in which a claim may have been made.
        paths = git.changed(caller.repo.key, candidate.onto, commit)
        preconditions.require_unclaimed(caller, workspace, list(paths))
    landing = ledger.begin(caller, workspace, target.name, candidate.tip, previous, commit)
    try:
        moved = target.advance(previous, commit, f"pcc land: {workspace.name}")
    except Refused as refusal:
        ledger.drop(caller, landing)
        return outcome._replace(status=BLOCKED, reason=str(refusal))
    if not moved:
        ledger.drop(caller, landing)
        return None
    reclaimed = finalize.finish(caller, landing)
    return outcome._replace(commit=commit, previous=previous, reclaimed=reclaimed)
