import click

from pcc_common import output, sessions, workspaces
from pcc_common.caller import Caller
from pcc_common.cli import verb
from pcc_common.errors import UsageError


@verb
@click.argument("name", required=False)
def where(caller: Caller, name: str | None) -> None:
    """Print the folder of a workspace or a session, or else the main checkout, for `pcd`.

    Example: parallel-cc where auth
    """
    output.write(_folder(caller, name) if name else caller.repo.root)


def _folder(caller: Caller, name: str) -> str:
    session = sessions.find(caller.db, caller.repo.key, name)
    if session and session.is_live:
        return session.path
    workspace = workspaces.require(caller.db, caller.repo.key, name)
    if not workspace.is_open:
        raise UsageError(
            f"{name} is {workspace.state}. `pcc-session restore {name}` brings it back."
        )
    return workspace.path
