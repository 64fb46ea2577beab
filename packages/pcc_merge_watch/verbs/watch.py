from collections.abc import Iterator

import click

from pcc_common import output
from pcc_common.caller import Caller
from pcc_common.cli import DURATION, Answer, for_person, verb
from pcc_common.errors import PccError, UsageError
from pcc_common.output import Record
from pcc_common.settings.shared import INTERVAL
from pcc_common.system import clock, log
from pcc_merge_watch import options, polling


@verb
@click.option("--interval", type=DURATION, help="The pause between polls; 60 s by default.")
@options.everywhere
@options.offline
def watch(caller: Caller, interval: float | None, everywhere: bool, offline: bool) -> Answer:
    """Poll until stopped, printing each merge as it is found.

    Example: pcc-merge-watch watch --interval 30
    """
    pause = caller.config.get(INTERVAL) if interval is None else interval
    if not 0 < pause <= 86400:
        raise UsageError("--interval must be more than 0 and at most a day. Try 30 or 5m.")
    if for_person():
        log.line(f"Looking for merges every {clock.span(max(pause, 1))}. Ctrl-C stops.")

    def found() -> Iterator[Record | PccError]:
        while True:
            yield from polling.poll_all(caller, everywhere=everywhere, offline=offline)
            # Else `watch | head -1` would not end until a second merge came.
            if output.reader_has_gone(within=pause):
                return

    return Answer(found(), view="stream")
