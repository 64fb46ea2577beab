import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_session import records
from pcc_session.recovery import moves, rebuilding


@verb
@click.option("--dry-run", is_flag=True, help="Say what would be entered, and change nothing.")
def rebuild(caller: Caller, dry_run: bool) -> Answer:
    """Enter again the workspaces, saved work and agents that a lost store knew of.

    `pcc doctor --fix` runs this. Clean-up leaves these workspaces alone until they are
    named.

    Example: pcc-session rebuild --dry-run
    """
    if not dry_run:
        moves.follow(caller)
    found, agents = rebuilding.rebuild(caller, dry_run=dry_run)
    listed = [records.workspace(caller.db, workspace) for workspace in found]
    return Answer([*listed, *map(records.session, agents)], empty="The store lacks nothing.")
