import sys
import time
from collections.abc import Callable, Iterator

import click

from pcc_common import cli, output
from pcc_common.caller import Caller
from pcc_common.cli import DURATION, Answer, verb
from pcc_common.errors import PccError, UsageError
from pcc_common.output import Record
from pcc_common.system import log
from pcc_front.status import overview, status_view
from pcc_front.status.overview import Overview

# The alternate screen, with no cursor and no wrapping; and back.
_ENTER, _LEAVE = "\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h\x1b[?1049l"


@verb
@click.option("--watch", is_flag=True, help="Keep it up to date until Ctrl-C.")
@click.option("--interval", type=DURATION, default="2", help="The pause of --watch; 2 seconds.")
@click.option("--sandbox-only", is_flag=True, help="Show only tasks, ended ones too.")
@click.option("--rows", is_flag=True, help="For editors: add each row's record; count no commits.")
def status(caller: Caller, watch: bool, interval: float, sandbox_only: bool, rows: bool) -> Answer:
    """Show what needs you, and everything that is going on.

    That is sessions, tasks, parked work, landings and pull requests: of this repository, or
    outside one, of every repository where something is open.

    Example: pcc status --watch
    """

    def look() -> list[Overview]:
        found = overview.of_repositories(caller, tasks_only=sandbox_only, quick=rows)
        for one in found if rows else ():
            one.records.extend(row.record for row in one.rows)
        return found

    if not interval:
        raise UsageError("--interval must be more than 0. Give a time such as 2.")
    if watch and cli.for_person() and sys.stdout.isatty():
        _redraw(look, interval)
    return Answer(_follow(look, interval if watch else None))


def _follow(
    look: Callable[[], list[Overview]], interval: float | None
) -> Iterator[Record | PccError]:
    """Show the state once; or with INTERVAL, again whenever something has changed."""
    last = None
    while True:
        found = look()
        now = [[_timeless(record) for record in one.records] for one in found]
        if now != last:
            if cli.for_person():
                output.write(_picture(found))
            else:
                yield from (record for one in found for record in one.records)
            yield from (problem for one in found for problem in one.problems)
        if interval is None:
            return
        last = now
        time.sleep(interval)


def _timeless(record: Record) -> Record:
    return {name: value for name, value in record.items() if not name.endswith("_seconds")}


def _picture(found: list[Overview]) -> str:
    nothing = f"Nothing is open in any repository. `{log.program} --help` shows how to begin."
    return "\n\n".join(map(status_view.draw, found)) or nothing


def _redraw(look: Callable[[], list[Overview]], interval: float) -> None:
    import shutil
    import signal

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(_ENTER, end="", flush=True)
    try:
        while True:
            found = look()
            lines = _picture(found).split("\n")
            lines += [log.printable(str(problem)) for one in found for problem in one.problems]
            room = max(shutil.get_terminal_size().lines - 1, 2)
            if len(lines) > room:
                lines[room - 1 :] = [f"  … and {len(lines) - room + 1} more lines"]
            output.write("\x1b[H" + "\x1b[K\n".join(lines) + "\x1b[J")
            time.sleep(interval)
    finally:
        print(_LEAVE, end="", flush=True)
