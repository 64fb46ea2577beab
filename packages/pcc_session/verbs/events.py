import time
from collections.abc import Iterator

import click

from pcc_common import events as journal
from pcc_common import output
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.output import Record
from pcc_session import records

_PAGE = 1000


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
@click.option("--limit", type=click.IntRange(1, 2**31), metavar="N", help="Only the last N.")
def events(
    caller: Caller, follow: bool, since: int, kinds: tuple[str, ...], limit: int | None
) -> Answer:
    """Print this repository's journal, oldest first.

    Example: pcc-session events --follow --kind needs_you
    """
    db, values = caller.db, (caller.repo.key, *kinds)
    wanted = "repo = ?" + (f" AND kind IN ({', '.join('?' * len(kinds))})" if kinds else "")
    if limit:
        earlier = f"SELECT id FROM events WHERE {wanted} ORDER BY id DESC LIMIT 1 OFFSET ?"
        since = max([since, *(db.execute(earlier, [*values, limit]).fetchone() or ())])

    def read(last: int) -> Iterator[Record]:
        while True:
            page = journal.select(db, f"{wanted} AND id > ?", *values, last, limit=_PAGE)
            yield from (records.event(db, event) for event in page)
            if page:
                last = page[-1].id
            elif follow and not output.reader_has_gone():
                time.sleep(0.2)
            else:
                return

    return Answer(read(since), empty="No events yet.", view="stream" if follow else "table")
