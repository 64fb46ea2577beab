from pcc_common import cli
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_sandbox import arguments
from pcc_sandbox.lifecycle import lifetime
from pcc_sandbox.state import boxes


@verb
@cli.zero_option
@arguments.many_boxes
def kill(caller: Caller, zero: bool, names: tuple[str, ...]) -> Answer:
    """End all the processes of each BOX and delete its files. Its log is kept.

    Example: pcc-sandbox list --label ci=1 | pcc-sandbox kill -
    """
    db = boxes.open_store(caller)
    return Answer(arguments.each(db, names, zero, lambda box: lifetime.kill(db, box)))
