"""Whether a task's turn has come, by the tasks that it waits for, and where it then starts."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from pcc_common.errors import Refused
from pcc_common.state import workspaces
from pcc_common.state.store import Store
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git
from pcc_common.work import snapshots
from pcc_task.state import tasks
from pcc_task.state.tasks import SKIPPED, SUCCEEDED, Task


class Readiness(NamedTuple):
    waiting_for: list[Task]
    obstacle: str | None = None
    """Why it cannot start, however long it waits."""


def readiness(db: Store, task: Task, known: Mapping[str, Task]) -> Readiness:
    """KNOWN has rows that are at hand, by id."""
    waiting = []
    for earlier in _earlier(db, task, known):
        if earlier.ended_at is None:
            waiting.append(earlier)
        elif problem := _problem(db, earlier, must_land=task.land):
            return Readiness([], f"it comes after {earlier.name}, which {problem}")
    return Readiness(waiting)


def _earlier(db: Store, task: Task, known: Mapping[str, Task]) -> list[Task]:
    rows = ([known[i]] if i in known else tasks.select(db, "id = ?", i) for i in task.waits_for)
    return [row for found in rows for row in found]


def _problem(db: Store, task: Task, *, must_land: bool) -> str | None:
    """Return why nothing can be built on an ended task, if that is so."""
    workspace = _workspace(db, task)
    if has_landed(workspace) or (task.status == SUCCEEDED and not task.path):
        return None
    if task.status == SKIPPED:
        return "was skipped"
    if task.status != SUCCEEDED:
        return f"ended as {task.status}"
    if not workspace or not workspace.is_open:
        return "was discarded"
    if must_land:
        return f"did not land ({task.landing})" if task.landing else "has not landed"
    # Checking such files out for the next task could run them, or lift .pccignore.
    if json.loads(task.flagged) or workspace.hold:
        return "needs a look before anything is built on it"
    return None


def _workspace(db: Store, task: Task) -> Workspace | None:
    return workspaces.by_id(db, task.workspace) if task.workspace and task.path else None


def has_landed(workspace: Workspace | None) -> bool:
    return workspace is not None and (
        workspace.state == workspaces.LANDED or workspace.landed_commit is not None
    )


def stacked_flags(db: Store, task: Task) -> list[str]:
    """Return the flags that start a workspace from the unlanded work that TASK comes after.

    There are none if all of that has landed: the task then starts from its branch as it is now.
    """
    unlanded, landed = {}, list[str]()
    for workspace in _with_work(db, task):
        if has_landed(workspace):
            landed += filter(None, [workspace.landed_commit])
        elif tip := git.commit(task.repo, f"refs/heads/{workspace.branch}"):
            unlanded[tip] = workspace
    if not unlanded:
        return []
    base, *others = git.text(task.repo, "merge-base", "--independent", *unlanded, *landed).split()
    names = " and ".join(task.waits_for.values())
    for other in others:
        merged = git.run(task.repo, "merge-tree", "--write-tree", base, other, check=False)
        if merged.returncode:
            raise Refused(f"it comes after {names}, whose results conflict. Land them first")
        tree = merged.stdout.split()[0].decode()
        base = snapshots.commit(task.repo, tree, [base, other], f"Merge {names}")
    return [f"--base={base}", f"--target={next(iter(unlanded.values())).target}"]


def _with_work(db: Store, task: Task) -> list[Workspace]:
    """Return the workspaces of the tasks before TASK, looking past those that changed nothing."""
    found, seen, pending = [], set(), [task]
    while pending:
        for earlier in _earlier(db, pending.pop(), {}):
            if earlier.id in seen:
                continue
            seen.add(earlier.id)
            if workspace := _workspace(db, earlier):
                found.append(workspace)
            else:
                pending.append(earlier)
    return found
