import click

from pcc_claim import arguments, holders, records
from pcc_claim.effective_claims import ClaimView
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb, zero_option


@verb
@click.argument("paths", nargs=-1, required=True)
@arguments.holder_option
@zero_option
def check(caller: Caller, paths: tuple[str, ...], acting_as: str | None, zero: bool) -> Answer:
    """Say who else has claimed PATHS. The status is 1 if anyone has.

    Example: git diff --name-only | pcc-claim check -
    """
    conflicts = []
    for there, patterns in arguments.read(caller, paths, zero):
        survey, me = ClaimView(there), holders.calling(there, acting_as)
        checkout = me.path if me else ""
        for pattern in patterns:
            found = survey.conflicts(pattern, survey.others(pattern, me), checkout)
            conflicts += [records.conflict(there.repo, pattern, held) for held in found]
    return Answer(conflicts, yes=not conflicts, empty="Nobody else has claimed that.")
