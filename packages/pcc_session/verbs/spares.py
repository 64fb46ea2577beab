from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_session import records
from pcc_session.recovery import interrupted
from pcc_session.workspace import spares as pool


@verb
def spares(caller: Caller) -> Answer:
    """Make as many spare workspaces as worktree.spares asks for, and list them.

    Every launch does this in the background.

    Example: parallel-cc config set worktree.spares 2 && pcc-session spares
    """
    interrupted.recover(caller)
    ready = [records.workspace(caller.db, spare) for spare in pool.refill(caller)]
    return Answer(ready, empty="No spares: the setting worktree.spares is 0.")
