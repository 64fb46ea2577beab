import click

from pcc_common import workspaces
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_session import placement, records, recovery, roster, template, worktrees


@verb
@click.argument("name")
@click.option("--if-changed", is_flag=True, help="Run the command only if a lock file has changed.")
def setup(caller: Caller, name: str, if_changed: bool) -> Answer:
    """Apply the worktree template to the parked workspace NAME again.

    Example: pcc-session setup auth
    """
    recovery.recover(caller)
    workspace = workspaces.require(caller.db, caller.repo.key, name)
    # What an agent wrote meanwhile would be taken for the template's, which is not work.
    if others := roster.occupants(caller.db, worktrees.require(workspace)):
        raise placement.held(others)
    if failure := template.apply(caller, workspace, if_changed=if_changed):
        raise failure
    return Answer([records.workspace(caller.db, workspace)], view="sheet")
