import click

from pcc_common.caller import Caller
from pcc_common.cli import verb
from pcc_task.supervisor import loop, registry


@verb
@click.argument("name")
def supervise(caller: Caller, name: str) -> None:
    """Be the supervisor NAME, in the foreground. `start` and `send` run this themselves.

    Example: pcc-task supervise g-0123456789ab
    """
    loop.serve(caller.db, registry.named(caller, name).id)
