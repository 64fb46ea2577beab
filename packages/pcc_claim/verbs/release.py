from collections.abc import Iterator

import click

from pcc_claim import arguments, claims, holders, records, releasing
from pcc_claim.effective_claims import ClaimView
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb, zero_option
from pcc_common.errors import Refused, UsageError
from pcc_common.output import Record
from pcc_common.system import log


@verb
@click.argument("paths", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every claim of your own.")
@click.option("--force", is_flag=True, help="Free every claim that touches PATHS; tell its holder.")
@arguments.holder_option
@zero_option
def release(
    caller: Caller,
    paths: tuple[str, ...],
    everything: bool,
    force: bool,
    acting_as: str | None,
    zero: bool,
) -> Answer:
    """Give up your claims on PATHS, and on what is in them.

    Example: pcc-claim release db/migrations/
    """
    if everything == bool(paths) or (everything and force):
        raise UsageError("name the paths to release, or pass --all alone for all of your own.")
    if everything:
        survey, me = ClaimView(caller), holders.required(caller, acting_as)
        own = claims.held_by(survey.db, caller.repo.key, me.address)
        released = [records.claim(caller.repo, held) for held in releasing.release(survey, own, me)]
        return Answer(released, empty="You held no claim.", view=_for_person)
    asked = arguments.read(caller, paths, zero)
    results = [result for one in asked for result in _release(one, force, acting_as)]
    return Answer(results, empty="Nothing was released.", view=_for_person)


def _for_person(claim: Record) -> str:
    """Describe a released claim. The table of `list` would read as if it still stood."""
    return log.printable(f"released {claim['path']}, which {claim['holder']} held")


def _release(asked: arguments.Asked, force: bool, name: str | None) -> Iterator[Record | Refused]:
    survey = ClaimView(asked.caller)
    me = (holders.calling if force else holders.required)(asked.caller, name)
    chosen = []
    for pattern in asked.patterns:
        if me and not force:
            try:
                chosen += releasing.named(survey, pattern, me)
            except Refused as refusal:
                yield refusal
        else:
            chosen += survey.finder.overlapping(pattern)
    for held in releasing.release(survey, chosen, me):
        yield records.claim(survey.repo, held)
