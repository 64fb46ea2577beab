import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.state import sessions, workspaces
from pcc_session import records
from pcc_session.reaching import windows
from pcc_session.recovery import interrupted
from pcc_session.registry import names
from pcc_session.workspace import renaming


@verb
@click.argument("name")
@click.argument("new_name")
def rename(caller: Caller, name: str, new_name: str) -> Answer:
    """Rename a session, with its workspace and branch. The folder stays where it is.

    Example: pcc-session rename calm-otter auth
    """
    names.check(new_name)
    interrupted.recover(caller)
    workspace = workspaces.find(caller.db, caller.repo.key, name)
    if not workspace or not workspace.is_open:
        session = caller.session_named(name)
        if not (workspace := workspaces.by_id(caller.db, session.address)):
            renamed = renaming.rename_session(caller, session, new_name)
            windows.follow_rename(renamed, session.name)
            return Answer([records.session(renamed)])
    moved = renaming.rename_workspace(caller, workspace, new_name)
    for session in sessions.with_address(caller.db, moved.id)[-1:]:
        windows.follow_rename(session, workspace.name)
    return Answer([records.workspace(caller.db, moved)])
