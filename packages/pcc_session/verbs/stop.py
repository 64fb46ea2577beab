from collections.abc import Iterator

import click

from pcc_common import inputs
from pcc_common.caller import Caller
from pcc_common.cli import Answer, session_option, verb, zero_option
from pcc_common.errors import PccError, UsageError
from pcc_common.output import Record
from pcc_common.state import sessions
from pcc_session import records
from pcc_session.launch import stopping


@verb
@click.argument("names", nargs=-1)
@click.option("--pid", type=click.IntRange(1, 2**31 - 1), help="The sessions of this process.")
@session_option
@zero_option
def stop(caller: Caller, names: tuple[str, ...], pid: int | None, zero: bool) -> Answer:
    """End the sessions NAMES, or the caller's own.

    The agent gets SIGTERM, unless it was entered with `start`. An empty workspace is removed,
    and one with work is parked.

    Example: pcc-session stop auth
    """
    items = list(inputs.expand(names, "name", types=["session"], zero=zero))
    chosen = [caller.at(item.repo).session_named(item.value) for item in items]
    if pid:
        if not (found := sessions.select(caller.db, "pid = ? AND ended_at IS NULL", pid)):
            raise UsageError(f"no session has the pid {pid}. See `pcc list`.", code="not_found")
        chosen += found
    elif not names:
        chosen.append(caller.require_session())

    def stopped() -> Iterator[Record | PccError]:
        for session in chosen:
            try:
                outcome = stopping.outcome_for(session)
                ended = stopping.stop(caller.at(session.repo), session)
                yield records.session(ended) | {"outcome": outcome}
            except PccError as error:
                yield error

    return Answer(stopped())
