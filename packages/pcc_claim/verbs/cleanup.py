import time

import click

from pcc_claim import claims, holders
from pcc_claim.effective_claims import ClaimView
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.state import sessions

_WARNINGS_KEPT = 86400
"""Seconds, for an agent that pcc knows by no session."""


@verb
@click.option("--dry-run", is_flag=True, help="Change nothing.")
def cleanup(caller: Caller, dry_run: bool) -> Answer:
    """Forget claims that no longer count. It prints nothing: they were not listed before either.

    Example: pcc-claim cleanup
    """
    survey = ClaimView(caller)
    db = survey.db
    survey.standing(claims.every(db, caller.repo.key))
    if dry_run:
        return Answer()
    with db.transaction():
        claims.remove(db, survey.spent)
        db.execute(f"DELETE FROM claims WHERE address NOT IN ({sessions.ADDRESSES})")
        for (reader,) in db.execute("SELECT DISTINCT reader FROM claim_warnings").fetchall():
            if not holders.Holder(db, reader).live:
                old = [reader, time.time() - _WARNINGS_KEPT]
                db.execute("DELETE FROM claim_warnings WHERE reader = ? AND at < ?", old)
    return Answer()
