import click

from pcc_claim import claims, holders, records
from pcc_claim.effective_claims import ClaimView
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb


@verb
@click.option("--mine", is_flag=True, help="Only the calling session's.")
@click.option("--session", "acting_as", metavar="NAME", help="Only this session's or workspace's.")
def list_(caller: Caller, mine: bool, acting_as: str | None) -> Answer:
    """List the repository's claims as they count now, exclusive ones first.

    Example: pcc-claim list --mine --field path
    """
    survey = ClaimView(caller)
    if mine or acting_as is not None:
        address = holders.required(caller, acting_as).address
        found = claims.held_by(survey.db, caller.repo.key, address)
    else:
        found = claims.every(survey.db, caller.repo.key)
    listed = (records.claim(caller.repo, held) for held in survey.standing(found))
    return Answer(listed, empty="Nothing is claimed.")
