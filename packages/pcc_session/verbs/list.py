import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.state import sessions
from pcc_session import records
from pcc_session.recovery import interrupted
from pcc_session.registry import activity


@verb
@click.option("--all", "with_ended", is_flag=True, help="Also those that have ended.")
@click.option("--everywhere", is_flag=True, help="Of every repository, as outside one.")
def list_(caller: Caller, with_ended: bool, everywhere: bool) -> Answer:
    """List this repository's sessions. One that was killed shows as dead until clean-up.

    Example: pcc-session list --field name
    """
    condition = "1" if with_ended else "ended_at IS NULL"
    if everywhere or not caller.in_repository:
        found = sessions.select(caller.db, condition)
    else:
        interrupted.recover(caller)
        found = sessions.select(caller.db, f"repo = ? AND {condition}", caller.repo.key)
    listed = (records.session(activity.refreshed(caller.db, session)) for session in found)
    return Answer(map(records.readable, listed), empty="No sessions. Start one with `pcc new`.")
