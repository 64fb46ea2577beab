import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import PccError
from pcc_sandbox import arguments
from pcc_sandbox.commands import following
from pcc_sandbox.scripting import calls
from pcc_sandbox.state import boxes, steps


@verb
@arguments.one_box
@click.argument("number", metavar="STEP", type=arguments.NUMBER)
def attach(caller: Caller, name: str, number: int) -> Answer:
    """Print a step's output from its start until it ends, and exit with its status.

    Interrupting this leaves the step running.

    Example: pcc-sandbox attach web 2
    """
    db = boxes.open_store(caller)
    box = boxes.named(db, name)
    for chunk in following.chunks(db, box, number):
        calls.relay(chunk.stream, chunk.data)
    status = steps.numbered(db, box, number).exit_code
    if status is None:
        raise PccError(
            f"step {number} was cut off, and has no status. See `pcc sandbox show {box.name}`.",
            code="lost",
        )
    return Answer([status])
