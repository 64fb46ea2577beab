from typing import Any

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_session import options, records
from pcc_session.launch import placement
from pcc_session.registry import registration


@verb
@click.option(
    "--pid",
    required=True,
    type=click.IntRange(1, 2**31 - 1),
    metavar="PID",
    help="The agent's process.",
)
@options.placement
def start(caller: Caller, pid: int, **flags: Any) -> Answer:
    """Enter a process that is already running as a session, and say where it should work.

    Asked again, it gives the same session, unless the flags call for another.

    Example: cd "$(pcc-session start --pid $$ --field path)"
    """
    agent, request = registration.Agent.of(pid, "start"), placement.Request(**flags)
    if not (session := placement.placed_already(caller, agent, request)):
        session = placement.place(caller, agent, request).session
        placement.refill_spares(caller)
    return Answer([records.readable(records.session(session))], view="sheet")
