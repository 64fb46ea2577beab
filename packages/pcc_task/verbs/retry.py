import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import UsageError
from pcc_task.progress import watching
from pcc_task.running import retrying, runner
from pcc_task.state import selection, spec, tasks


@verb
@click.argument("names", metavar="[TASK]...", nargs=-1)
@click.option(
    "--all", "everything", is_flag=True, help="All that is left of this repository's plans."
)
@click.option("--force", is_flag=True, help="Start them without the tasks that they waited for.")
@click.option("--detach", is_flag=True, help="Print the tasks at once, and leave them to run.")
def retry(
    caller: Caller, names: tuple[str, ...], everything: bool, force: bool, detach: bool
) -> Answer:
    """Pick a plan up again: land what has been mended, and run what was skipped or failed.

    The skipped tasks that come after a named one go along.

    Example: pcc-task retry --all
    """
    if force and everything:
        raise UsageError("--force is for the tasks that you name. Name them in place of --all.")
    db = caller.db.require(tasks.SCHEMA)
    spec.forget_finished(db, caller.repo.key)
    asked = selection.chosen(caller, names, everything, f"has_prompt AND NOT {tasks.UNSETTLED}")
    named = {task.id for task in asked if names}
    queued = []
    with db.transaction():
        for task in retrying.with_dependents(db, asked):
            is_named = task.id in named
            latest = tasks.by_id(db, task.id)
            if again := retrying.retry(db, latest, named=is_named, force=force and is_named):
                queued.append(again)
        # Whatever is missing leaves all of them as they were.
        if lack := next(filter(None, map(runner.lacks, queued)), None):
            raise lack
    for task in asked:
        if (latest := tasks.by_id(db, task.id)).is_settled and not latest.has_prompt:
            spec.forget(db, latest)
    if not queued:
        return Answer(empty="There is nothing to retry.")
    if not detach:
        return watching.follow(db, queued)
    for batch in {task.batch for task in queued}:
        runner.launch(batch)
    return Answer(map(tasks.record, queued), view=watching.describe)
