import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, for_person, verb
from pcc_common.system import log
from pcc_task.running import runner
from pcc_task.state import later_landings, tasks


@verb
@click.option("--active", is_flag=True, help="Only those that are queued or running.")
def list_(caller: Caller, active: bool) -> Answer:
    """List this repository's tasks, oldest first.

    Example: pcc-task list --active --field name
    """
    condition = f"repo = ? AND {tasks.ACTIVE if active else 'NOT expired'}"
    found = tasks.select(caller.db.require(tasks.SCHEMA), condition, caller.repo.key)
    found = later_landings.applied(caller.db, found)
    batches = {task.batch for task in found if task.ended_at is None}
    if for_person() and not all(map(runner.is_running, batches)):
        log.say("Some tasks have no runner. `pcc task wait --all` takes them up again.")
    return Answer(map(tasks.record, found), empty="No tasks. Start one with `pcc run`.")
