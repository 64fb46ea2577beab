"""A copy of a task's changed files, taken without disturbing it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from pcc_common import places
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.system import locks, log
from pcc_common.vcs import repos
from pcc_task.box.boxes import Box
from pcc_task.children import SYNC, Children
from pcc_task.results import delivery, quarantine
from pcc_task.results.quarantine import ABSENT, GITLINK, Change, Quarantine
from pcc_task.state.spec import Spec
from pcc_task.state.tasks import CLOSING, Task


def download(task: Task, output: str | None) -> tuple[Record, bool]:
    """Copy the changed files. Returns the record, and False if one that was edited was kept."""
    root = repos.known_as(task.repo).root
    output = output or task.file("download")
    staging = task.file("staging")
    places.folder("tasks", task.id)
    with locks.hold("task-download", task.id), _emptied(staging):
        changes = _stage(task, root, staging)
        os.makedirs(output, exist_ok=True)
        # pull knows what it wrote last time, so it replaces that and never anything else.
        reply = SYNC.ask("pull", staging, output, "--delete")
    for note in reply.notes:
        log.line(note)
    if reply.error:
        raise reply.error
    record = {
        "type": "task_download",
        "task": task.id,
        "name": task.name,
        "repo": root,
        "path": output,
        "files": [change.path for change in changes if change.mode not in (ABSENT, GITLINK)],
        "deleted": [change.path for change in changes if change.mode == ABSENT],
    }
    return record, not reply.status


def _stage(task: Task, root: str, folder: str) -> list[Change]:
    def write(held: Quarantine, old: str, new: str) -> list[Change]:
        changes = held.changes(old, new)
        held.write_files(changes, folder)
        return changes

    if task.box and task.box_base and task.stage not in (None, CLOSING):
        box = Box(task.box, Children(root, log.say))
        with delivery.fetched(task, Spec.of(task), box, root, "The work so far") as found:
            return write(found[0], task.box_base, found[1]["HEAD"]) if found else []
    if task.tip and task.base:
        with quarantine.opened(task.file(""), task.repo, root) as held:
            return write(held, task.base, task.tip)
    if task.path:
        raise PccError(f"the work of {task.name} was not committed. It is in {task.path}.")
    return []


@contextmanager
def _emptied(folder: str) -> Iterator[None]:
    shutil.rmtree(folder, ignore_errors=True)
    os.mkdir(folder)
    try:
        yield
    finally:
        shutil.rmtree(folder)
