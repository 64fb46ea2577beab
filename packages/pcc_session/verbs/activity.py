import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, session_option, verb
from pcc_common.errors import UsageError
from pcc_common.state import sessions
from pcc_session import records
from pcc_session.registry import activity as reporting


@verb
@click.argument("state", type=click.Choice(["working", "idle", "needs_you"]))
@click.option("--why", default="it asked for you", metavar="TEXT", help="What it needs you for.")
@session_option
def activity(caller: Caller, state: str, why: str) -> Answer:
    """Say what the caller's agent is doing, if it has no hooks that do.

    Example: pcc-session activity needs_you --why 'Which database?'
    """
    session = caller.require_session()
    if session.ended_at:
        raise UsageError(f"{session.name} has ended. See `pcc list`.", code="not_found")
    reporting.change(caller.db, session, state.replace("_", " "), why)
    record = records.session(sessions.by_id(caller.db, session.id) or session)
    return Answer([records.readable(record)], view="sheet")
