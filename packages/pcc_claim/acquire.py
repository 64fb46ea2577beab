"""Taking claims: all of them or none, and never two exclusive ones on one path."""

import time
from typing import NamedTuple

from pcc_claim import claims
from pcc_claim.claims import Claim
from pcc_claim.effective_claims import ClaimView, EffectiveClaim
from pcc_claim.holders import Holder
from pcc_claim.patterns import Pattern
from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.state import event_kinds, events
from pcc_common.system import log

EXCLUSIVE_TTL = 2 * 3600
LONGEST_REASON = 500
_RETRY_SECONDS = 0.2

Conflict = tuple[Pattern, EffectiveClaim]


class Request(NamedTuple):
    caller: Caller
    address: str
    patterns: list[Pattern]


class Terms(NamedTuple):
    mode: str
    reason: str | None
    ttl: float | None


def take(requests: list[Request], terms: Terms, wait: float) -> list[list[Conflict]]:
    """Take all the claims or none, and return what blocked each request."""
    deadline, announced = time.monotonic() + wait, False
    while any(blocked := _attempt(requests, terms)) and time.monotonic() < deadline:
        if not announced:
            pattern, held = next(conflicts[0] for conflicts in blocked if conflicts)
            log.say(f"waiting: {held.describe(pattern)}")
            announced = True
        time.sleep(min(_RETRY_SECONDS, max(0, deadline - time.monotonic())))
    return blocked


def _attempt(requests: list[Request], terms: Terms) -> list[list[Conflict]]:
    surveys = [ClaimView(request.caller) for request in requests]
    with surveys[0].db.transaction():
        blocked = [_blockers(*pair) for pair in zip(surveys, requests, strict=True)]
        if not any(blocked):
            for survey, request in zip(surveys, requests, strict=True):
                _write(survey, request, terms)
    return blocked


def _blockers(survey: ClaimView, request: Request) -> list[Conflict]:
    me = Holder(survey.db, request.address)
    if not me.live:
        raise UsageError(
            f"{me.name} has no live session, so a claim of its would have no force. "
            "Resume it first, or name another with --session.",
            code="no_session",
        )
    found = survey.exclusives(request.patterns, me)
    return [(pattern, held) for pattern, claim in found for held in survey.blocking([claim])]


def _write(survey: ClaimView, request: Request, terms: Terms) -> None:
    me, repo_key, now = Holder(survey.db, request.address), survey.repo.key, time.time()
    survey.supersede((claim for _, claim in survey.exclusives(request.patterns, me)), me.name)
    for pattern in request.patterns:
        claim = Claim(
            pattern, repo_key, me.address, me.path, terms.mode, terms.reason, False, now, terms.ttl
        )
        claims.put(survey.db, claim)
    paths = [pattern.path for pattern in request.patterns]
    why = f": {terms.reason}" if terms.reason else "."
    text = log.printable(f"{me.name} claimed {log.listed(paths)} ({terms.mode}){why}")
    data: event_kinds.Claimed = {"paths": paths, "mode": terms.mode, "reason": terms.reason}
    events.post(survey.db, repo_key, event_kinds.CLAIMED, text, sender=me.name, data=data)
