import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb, zero_option
from pcc_common.state.workspaces import Workspace
from pcc_session.cleanup import batches
from pcc_session.workspace import restoring


@verb
@click.argument("names", nargs=-1, required=True)
@click.option("--name", "new_name", help="Restore it under this name, if its own is in use.")
@zero_option
def restore(caller: Caller, names: tuple[str, ...], new_name: str | None, zero: bool) -> Answer:
    """Bring removed workspaces back: commits, and staged, unstaged, untracked and ignored files.

    Example: pcc-session restore spike
    """

    def one(there: Caller, name: str) -> Workspace:
        return restoring.restore(
            there, restoring.latest_ended(there, name), name=new_name, kept=True
        )

    return Answer(batches.each(caller, names, zero, one))
