"""Storing what the poll has learnt of pull requests as the outcomes of their landings.

The poll may not run pcc-merge, so whatever reads the attempts calls `take_in` first.
"""

from pcc_common.caller import Caller
from pcc_common.output import Record
from pcc_common.state.workspaces import Workspace
from pcc_common.system import clock, log, wording
from pcc_common.tools import Sibling
from pcc_common.vcs import forge, git
from pcc_common.work import branches, pull_feedback
from pcc_merge.landing import attempts
from pcc_merge.landing.outcomes import CHANGES_REQUESTED, CHECKS_FAILED, PR_OPEN, Outcome
from pcc_merge.pulls import pushes
from pcc_merge.results import BLOCKED

WATCH = Sibling("merge_watch", used_by=__name__)
NEEDS_REBASE, CLOSED, NOT_QUEUED = "needs_rebase", "pr_closed", "auto_merge_off"
_OUTPUT_ROOM = 12_000


def take_in(caller: Caller) -> list[tuple[Workspace, Record]]:
    """Store each change, and return the followed workspaces with their `pull_request` records."""
    if not (followed := pushes.open_workspaces(caller, caller.repo.key)):
        return []
    pulls = {pull["name"]: pull for pull in WATCH.records("pulls", directory=caller.repo.root)}
    found = [(w, pulls[w.name]) for w in followed if w.name in pulls]
    for workspace, pull in found:
        last = attempts.latest(caller, workspace)
        if last and _is_about(caller, workspace, last, pull):
            now = _outcome(caller, workspace, last, pull)
            if _gist(now) != _gist(last):
                # The poll has told of checks and comments, and `follow` sees to a rebase.
                quiet = now.code not in (CLOSED, NOT_QUEUED)
                attempts.remember(caller, workspace, now, quiet=quiet, after=last)
    return found


def needs_rebase(caller: Caller, pull: Record) -> bool:
    """Return whether it conflicts, or is kept from merging only by being behind its target."""
    is_busy = pull["checks"] in ("failing", "pending") or pull["comments"]
    if not pull["needs_rebase"] or (pull["needs_rebase"] == forge.BEHIND and is_busy):
        return False
    # The forge takes a while to notice a rebase.
    newest = list(branches.tips(caller.repo, pull["target"]).values())[-1:]
    return not any(git.is_ancestor(caller.repo.key, tip, pull["head"]) for tip in newest)


def _is_about(caller: Caller, workspace: Workspace, last: Outcome, pull: Record) -> bool:
    """Return whether PULL shows the LAST landing's push, and the workspace is still at its tip."""
    earlier = {push.head for push in pushes.of(caller, workspace)} - {last.candidate}
    is_current = last.url == pull["url"] and pull["head"] not in earlier
    # `land` has asked the forge itself, so an older poll knows less.
    is_fresh = pull["checked_at"] >= clock.stamp(last.at or 0)
    return is_current and is_fresh and pushes.has_tip_of(caller, workspace)


def _outcome(caller: Caller, workspace: Workspace, last: Outcome, pull: Record) -> Outcome:
    number, url = f"#{pull['number']}", pull["url"]
    fine = last._replace(status=PR_OPEN, code=None, output=None, log=None, findings=())

    def blocked(code: str, problem: str, way_out: str) -> Outcome:
        return fine._replace(status=BLOCKED, code=code, reason=f"{problem}. {way_out}: {url}")

    if pull["state"] == "merged":
        return fine._replace(reason=f"{number} was merged: {url}")
    if pull["state"] == "closed":
        return blocked(CLOSED, f"{number} was closed", "Discard the work, or land it again")
    if needs_rebase(caller, pull):
        how = "is behind" if pull["needs_rebase"] == forge.BEHIND else "conflicts with"
        way_out = "Land it again, as `pcc merge follow` does"
        return blocked(NEEDS_REBASE, f"{number} {how} {last.target}", way_out)
    comments = _unanswered(caller, workspace, last, pull)
    if failed := pull["failed_checks"]:
        reason = f"checks fail on {number}: {log.listed(c['name'] for c in failed)}. See {url}"
        output = pull_feedback.checks(failed, _OUTPUT_ROOM)
        return fine._replace(status=CHECKS_FAILED, reason=reason, output=output, findings=comments)
    if comments:
        count = wording.counted(len(comments), "review comment")
        reason = f"{number} has {count}, by {log.listed(c['author'] for c in comments)}. See {url}"
        return fine._replace(status=CHANGES_REQUESTED, reason=reason, findings=comments)
    is_later = last.code == NOT_QUEUED or pull["checked_at"] > clock.stamp(last.at or 0)
    if last.auto_merge and not pull["auto_merge"] and is_later:
        problem = f"{number} has left the merge queue, or its auto-merge was turned off"
        return blocked(NOT_QUEUED, problem, "See why, then land it again")
    return fine._replace(reason=f"nothing is wrong with {number} now: {url}")


def _unanswered(
    caller: Caller, workspace: Workspace, last: Outcome, pull: Record
) -> tuple[Record, ...]:
    """Return the comments, less those that stood against an earlier commit of the workspace."""
    past = attempts.stored(caller, workspace) if pull["comments"] else []
    answered = {one.get("id") for o in past if o.tip != last.tip for one in o.findings}
    return tuple({"kind": "comment"} | c for c in pull["comments"] if c["id"] not in answered)


def _gist(outcome: Outcome) -> tuple[object, ...]:
    comments = [one for one in outcome.findings if one["kind"] == "comment"]
    return outcome.status, outcome.code, outcome.output, comments
