from pcc_common import cli
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_sandbox import arguments
from pcc_sandbox.lifecycle import lifetime
from pcc_sandbox.state import boxes


@verb
@cli.zero_option
@arguments.many_boxes
def pause(caller: Caller, zero: bool, names: tuple[str, ...]) -> Answer:
    """Freeze the processes and the clock of each BOX, until `resume`.

    Example: pcc-sandbox pause web
    """
    db = boxes.open_store(caller)
    return Answer(arguments.each(db, names, zero, lambda box: lifetime.pause(db, box)))
