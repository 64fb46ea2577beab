import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_task.state import later_landings, tasks


@verb
@click.argument("name", metavar="TASK")
def show(caller: Caller, name: str) -> Answer:
    """Show one task.

    Example: pcc-task show add-login --field path
    """
    (task,) = later_landings.applied(caller.db, [tasks.require(caller, name)])
    return Answer([tasks.record(task)], view="sheet")
