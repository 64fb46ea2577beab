import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_task.progress import watching
from pcc_task.running import runner
from pcc_task.state import selection, tasks


@verb
@click.argument("names", metavar="[TASK]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every task whose end was not yet printed.")
def wait(caller: Caller, names: tuple[str, ...], everything: bool) -> Answer:
    """Follow tasks to their end, and take up any whose runner has died.

    Ctrl-C leaves them running.

    Example: pcc-task wait --all | pcc-merge land -
    """
    chosen = selection.chosen(caller, names, everything, f"({tasks.UNSETTLED} OR NOT reported)")
    for task in chosen:
        runner.reopen(caller.db, task)
    return watching.follow(caller.db, chosen)
