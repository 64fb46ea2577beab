import click

from pcc_common.caller import Caller
from pcc_common.cli import verb
from pcc_task.running.scheduling import serve
from pcc_task.state import tasks


@verb
@click.argument("batch")
def runner(caller: Caller, batch: str) -> None:
    """Take the tasks of BATCH to their end. `run`, `wait` and `kill` start this themselves.

    Example: pcc-task runner batch-0123456789ab
    """
    serve(caller.db.require(tasks.SCHEMA), batch)
