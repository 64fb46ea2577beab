import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_sandbox import arguments, records
from pcc_sandbox.commands import running
from pcc_sandbox.state import boxes, steps


@verb
@arguments.one_box
@click.argument("number", metavar="STEP", type=arguments.NUMBER)
def stop(caller: Caller, name: str, number: int) -> Answer:
    """End one step and its children. The box goes on.

    Example: pcc-sandbox stop web 2
    """
    db = boxes.open_store(caller)
    box = boxes.named(db, name)
    return Answer([records.step(running.stop(db, box, steps.numbered(db, box, number)))])
