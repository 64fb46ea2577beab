import os

import click

from pcc_common import output
from pcc_common.caller import Caller
from pcc_common.cli import verb
from pcc_common.errors import UsageError
from pcc_common.state import sessions, workspaces
from pcc_common.system import files
from pcc_common.vcs import repos


@verb
@click.argument("name", required=False)
def where(caller: Caller, name: str | None) -> None:
    """Print the folder of a workspace or a session, or else the main checkout, for `pcd`.

    Example: pcc where auth
    """
    caller = _in_a_folder_that_exists(caller)
    output.write(_folder(caller, name) if name else caller.repo.root)


def _in_a_folder_that_exists(caller: Caller) -> Caller:
    """Return a caller in the main checkout, if the shell's workspace has since been removed."""
    try:
        _ = caller.directory
    except UsageError:
        lost = os.path.realpath(os.environ.get("PWD") or "/")
        for workspace in reversed(workspaces.ended(caller.db)):
            if files.is_within(lost, workspace.path):
                return Caller(repos.known_as(workspace.repo).root)
        raise
    return caller


def _folder(caller: Caller, name: str) -> str:
    session = sessions.find(caller.db, caller.repo.key, name)
    if session and session.is_live:
        return session.path
    workspace = workspaces.require(caller.db, caller.repo.key, name)
    if not workspace.is_open:
        raise UsageError(
            f"{name} is {workspace.state}. `pcc session restore {name}` brings it back."
        )
    return workspace.path
