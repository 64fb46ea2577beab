from collections.abc import Iterator

import click

from pcc_claim import acquire, arguments, holders, records
from pcc_claim.claims import ADVISORY, EXCLUSIVE
from pcc_claim.effective_claims import ClaimView, EffectiveClaim
from pcc_common.caller import Caller
from pcc_common.cli import DURATION, Answer, verb, zero_option
from pcc_common.errors import UsageError
from pcc_common.output import Record
from pcc_common.system import log


@verb
@click.argument("paths", nargs=-1, required=True)
@click.option(
    "--mode",
    type=click.Choice([ADVISORY, EXCLUSIVE]),
    default=ADVISORY,
    help="Advisory, the default, warns others; exclusive blocks them.",
)
@click.option("--reason", metavar="TEXT", help="What others are told.")
@click.option("--wait", type=DURATION, default="0", help="How long to wait for another's claim.")
@click.option("--ttl", type=DURATION, help="Lapse after this long idle; 2h if exclusive.")
@arguments.holder_option
@zero_option
def add(
    caller: Caller,
    paths: tuple[str, ...],
    mode: str,
    reason: str | None,
    wait: float,
    ttl: float | None,
    acting_as: str | None,
    zero: bool,
) -> Answer:
    """Claim files, folders (src/) and globs: all of PATHS, or none.

    Another's exclusive claim refuses it, with status 1.

    Example: pcc-claim add --mode exclusive --reason 'renumbering' db/migrations/ 'src/**/*.sql'
    """
    if ttl == 0:
        raise UsageError("a claim with --ttl 0 would lapse at once. Give a time such as 30m.")
    if reason and len(reason) > acquire.LONGEST_REASON:
        raise UsageError(f"the reason is over {acquire.LONGEST_REASON} characters. Shorten it.")
    if ttl is None and mode == EXCLUSIVE:
        ttl = acquire.EXCLUSIVE_TTL
    requests = [
        acquire.Request(there, holders.required(there, acting_as).address, patterns)
        for there, patterns in arguments.read(caller, paths, zero)
    ]
    if not requests:
        return Answer()
    blocked = acquire.take(requests, acquire.Terms(mode, reason or None, ttl), wait)
    refusals = [
        records.conflict(request.caller.repo, *conflict)
        for request, conflicts in zip(requests, blocked, strict=True)
        for conflict in conflicts
    ]
    if refusals:
        holder = refusals[0]["holder"]
        way_out = "wait longer" if wait else "use --wait"
        log.say(f"nothing was claimed: {holder} has an exclusive claim. Ask for it, or {way_out}.")
        return Answer(refusals, yes=False)
    return Answer([record for request in requests for record in _taken(request)])


def _taken(request: acquire.Request) -> Iterator[Record]:
    survey = ClaimView(request.caller)
    for pattern in request.patterns:
        near = survey.finder.overlapping(pattern)
        others = [claim for claim in near if claim.address != request.address]
        for claim in near:
            if claim.address == request.address and claim.pattern.key == pattern.key:
                shared = survey.conflicts(pattern, others, claim.checkout)
                for held in {held.holder.address: held for held in shared}.values():
                    log.say(f"warning: {held.describe(pattern)}")
                yield records.claim(survey.repo, EffectiveClaim(claim, survey.holder(claim)))
