import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.state import workspaces
from pcc_session import records
from pcc_session.checkout import template, worktrees
from pcc_session.launch import placement
from pcc_session.recovery import interrupted
from pcc_session.registry import registration


@verb
@click.argument("name")
@click.option("--if-changed", is_flag=True, help="Run the command only if a lock file has changed.")
def setup(caller: Caller, name: str, if_changed: bool) -> Answer:
    """Apply the worktree template to the parked workspace NAME again.

    Example: pcc-session setup auth
    """
    interrupted.recover(caller)
    workspace = workspaces.require(caller.db, caller.repo.key, name)
    # What an agent wrote meanwhile would be taken for the template's, which is not work.
    if others := registration.occupants(caller.db, worktrees.require(workspace)):
        raise placement.held(others)
    if failure := template.apply(caller, workspace, if_changed=if_changed):
        raise failure
    record = records.workspace(caller.db, workspace) | {"port": template.port(caller, workspace)}
    return Answer([record], view="sheet")
