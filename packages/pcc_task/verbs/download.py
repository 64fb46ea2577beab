import os

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_task.results import downloading
from pcc_task.state import tasks


@verb
@click.argument("name", metavar="TASK")
@click.option("-o", "--output", metavar="DIR", help="By default a folder beside the task's log.")
def download(caller: Caller, name: str, output: str | None) -> Answer:
    """Copy the files that a task has changed so far into a folder, without stopping it.

    Example: pcc-task download add-login --output results
    """
    folder = output and os.path.normpath(os.path.join(caller.directory, output))
    record, is_whole = downloading.download(tasks.require(caller, name), folder)
    return Answer([record], yes=is_whole, view="sheet")
