import click

from pcc_common import cli
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_sandbox import arguments, settings
from pcc_sandbox.lifecycle import lifetime
from pcc_sandbox.state import boxes


@verb
@click.option("--timeout", type=cli.DURATION, help="Its lifetime from now.")
@cli.zero_option
@arguments.many_boxes
def resume(caller: Caller, timeout: float | None, zero: bool, names: tuple[str, ...]) -> Answer:
    """Let a paused BOX go on, or start an expired local one again with its files.

    Example: pcc-sandbox resume web
    """
    db = boxes.open_store(caller)
    seconds = None if timeout is None else lifetime.checked(timeout)
    default = caller.config.get(settings.LIFETIME)
    return Answer(
        arguments.each(db, names, zero, lambda box: lifetime.resume(db, box, seconds, default))
    )
