import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, for_person, verb
from pcc_common.system import files, log
from pcc_task.progress import watching
from pcc_task.running import runner
from pcc_task.state import selection, tasks


@verb
@click.argument("names", metavar="[TASK]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every task of this repository.")
@click.option("--force", is_flag=True, help="End the box even if its work cannot be brought home.")
def kill(caller: Caller, names: tuple[str, ...], everything: bool, force: bool) -> Answer:
    """Stop tasks, bring the work so far home, and end their boxes.

    Example: pcc-task kill add-login
    """
    chosen, db = selection.chosen(caller, names, everything, tasks.UNSETTLED), caller.db
    if chosen and all(task.is_settled for task in chosen):
        for task in chosen:
            log.say(f"{task.name} has already ended: {task.status.replace('_', ' ')}.")
        return Answer([] if for_person() else map(tasks.record, chosen))
    with db.transaction():
        for task in chosen:
            if force and not task.is_settled:
                files.replace(task.file(tasks.ABANDON), b"")
            runner.reopen(db, task)
            tasks.ask_to_stop(db, tasks.KILLED, "it was killed", "id = ?", task.id)
    return watching.follow(db, chosen, judge=False)
