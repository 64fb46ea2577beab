from collections.abc import Iterator

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.output import Record
from pcc_review import records, retention, reviews


@verb
@click.option("--dry-run", is_flag=True, help="Only say which reviews would go.")
def cleanup(caller: Caller, dry_run: bool) -> Answer:
    """Delete the reviews that have expired, with their attachments.

    Example: pcc-review cleanup --dry-run
    """
    db, board = reviews.open_store(caller), records.board(caller.config)

    def forgotten() -> Iterator[Record]:
        for review in retention.expired(db):
            if not dry_run:
                retention.forget(db, review)
            yield records.review(review, board)

    return Answer(forgotten(), empty="No review has expired.")
