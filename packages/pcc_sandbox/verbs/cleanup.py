from collections.abc import Iterator

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import PccError, explain
from pcc_common.output import Record
from pcc_sandbox import records, settings
from pcc_sandbox.lifecycle import lifetime
from pcc_sandbox.state import boxes
from pcc_sandbox.templates import cache


@verb
@click.option("--dry-run", is_flag=True, help="Only say which boxes would be forgotten.")
def cleanup(caller: Caller, dry_run: bool) -> Answer:
    """Forget old boxes, with their logs and kept files.

    A box is old when it ended longer ago than sandbox.retention. Cached set-ups of that age go too.

    Example: pcc-sandbox cleanup --dry-run
    """
    db = boxes.open_store(caller)
    retention = caller.config.get(settings.RETENTION)
    if not dry_run:
        cache.prune(retention)

    def forgotten() -> Iterator[Record | PccError]:
        for box in boxes.select(db, "1"):
            try:
                if old := lifetime.forget_if_old(db, box, retention, dry_run=dry_run):
                    yield records.box(old)
            except Exception as error:
                yield explain(error)

    return Answer(forgotten(), empty="No box is old enough to forget.")
