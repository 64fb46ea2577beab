import click

from pcc_common import workspaces
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_session import names, records, recovery, renaming


@verb
@click.argument("name")
@click.argument("new_name")
def rename(caller: Caller, name: str, new_name: str) -> Answer:
    """Rename a session, with its workspace and branch. The folder stays where it is.

    Example: pcc-session rename calm-otter auth
    """
    names.check(new_name)
    recovery.recover(caller)
    workspace = workspaces.find(caller.db, caller.repo.key, name)
    if not workspace or not workspace.is_open:
        session = caller.session_named(name)
        if not (workspace := workspaces.by_id(caller.db, session.address)):
            return Answer([records.session(renaming.rename_session(caller, session, new_name))])
    return Answer(
        [records.workspace(caller.db, renaming.rename_workspace(caller, workspace, new_name))]
    )
