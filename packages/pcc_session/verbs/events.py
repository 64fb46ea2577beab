import time
from collections.abc import Iterator

import click

from pcc_common import output
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.output import Record
from pcc_session import records
from pcc_session.inbox import journal


@verb
@click.option("--follow", "-f", is_flag=True, help="Go on printing new events.")
@click.option(
    "--since",
    type=click.IntRange(0, 2**62),
    default=0,
    metavar="ID",
    help="Only those after this one.",
)
@click.option("--kind", "kinds", multiple=True, help="Only of this kind. May be repeated.")
@click.option("--limit", "-n", type=click.IntRange(1, 2**31), metavar="N", help="Only the last N.")
def events(
    caller: Caller, follow: bool, since: int, kinds: tuple[str, ...], limit: int | None
) -> Answer:
    """Print this repository's journal, oldest first.

    Example: pcc-session events --follow --kind needs_you
    """
    db, repo_key = caller.db, caller.repo.key
    if limit:
        since = max(since, journal.before_the_last(db, repo_key, kinds, limit))

    def read(last: int) -> Iterator[Record]:
        while True:
            for event in journal.after(db, repo_key, kinds, last):
                yield records.event(db, event)
                last = event.id
            if not follow or output.reader_has_gone():
                return
            time.sleep(0.2)
            db.check_in_place()

    return Answer(read(since), empty="No events yet.", view="stream" if follow else "table")
