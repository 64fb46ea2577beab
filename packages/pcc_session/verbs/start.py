from typing import Any

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_session import options, placement, records, roster


@verb
@click.option(
    "--pid", required=True, type=click.IntRange(1, 2**31 - 1), help="The agent's process."
)
@options.placement
def start(caller: Caller, pid: int, **request: Any) -> Answer:
    """Enter a process that is already running as a session, and say where it should work.

    Example: cd "$(pcc-session start --pid $$ --field path)"
    """
    agent = roster.Agent.of(pid, "start")
    session = placement.seat(caller, agent, placement.Request(**request)).session
    placement.refill_spares(caller)
    return Answer([records.session(session)], view="sheet")
