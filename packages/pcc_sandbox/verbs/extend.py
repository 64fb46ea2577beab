import click

from pcc_common import cli
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_sandbox import arguments, records
from pcc_sandbox.lifecycle import lifetime
from pcc_sandbox.state import boxes


@verb
@arguments.one_box
@click.argument("duration", type=cli.DURATION)
def extend(caller: Caller, name: str, duration: float) -> Answer:
    """Add DURATION to the lifetime of BOX.

    Example: pcc-sandbox extend web 30m
    """
    db = boxes.open_store(caller)
    box = lifetime.extend(db, boxes.named(db, name), lifetime.checked(duration))
    return Answer([records.box(box)])
