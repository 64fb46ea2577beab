import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, session_option, verb
from pcc_common.state import sessions, workspaces
from pcc_session import records
from pcc_session.registry import activity


@verb
@click.argument("name", required=False)
@session_option
def show(caller: Caller, name: str | None) -> Answer:
    """Show the session NAME, or the caller's own. A workspace that never had one shows itself.

    Example: pcc-session show auth --field path
    """
    if name is None:
        return _sheet(caller, caller.require_session())
    session = sessions.find(caller.db, caller.repo.key, name)
    workspace = workspaces.find(caller.db, caller.repo.key, name)
    if workspace and (not session or (workspace.is_open and session.address != workspace.id)):
        return Answer([records.workspace(caller.db, workspace)], view="sheet")
    return _sheet(caller, caller.session_named(name))


def _sheet(caller: Caller, session: sessions.Session) -> Answer:
    record = records.session(activity.refreshed(caller.db, session))
    return Answer([records.readable(record)], view="sheet")
