import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, for_person, verb, zero_option
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log
from pcc_session.cleanup import batches
from pcc_session.registry import registration
from pcc_session.removal import removal, teardown


@verb
@click.argument("names", nargs=-1, required=True)
@zero_option
def discard(caller: Caller, names: tuple[str, ...], zero: bool) -> Answer:
    """Remove the workspaces NAMES and their branches, whatever they hold. `restore` undoes it.

    A branch or a worktree that pcc did not make stays.

    Example: pcc-session discard spike
    """
    return Answer(batches.each(caller, names, zero, _discard))


def _discard(caller: Caller, name: str) -> Workspace:
    registration.end_dead(caller.db, caller.repo.key)
    workspace = workspaces.require(caller.db, caller.repo.key, name)
    teardown.run(caller, workspace, must_succeed=False)
    workspace = removal.remove(caller.db, workspace, removal.REQUESTED)
    if workspace.borrowed == workspaces.WORKTREE:
        log.say(f"{workspace.path} stays, as pcc did not make it. Use `git worktree remove`.")
    elif for_person():
        log.say(f"`pcc session restore {workspace.name}` brings it back.")
    return workspace
