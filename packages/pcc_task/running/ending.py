"""Ending a task: its box, its hold, its last status and its stored request."""

import json
import os
import shutil
import time

from pcc_common import notify as notices
from pcc_common.config import Config
from pcc_common.errors import PccError
from pcc_common.state import event_kinds, events
from pcc_common.state.store import Store
from pcc_common.system import clock
from pcc_common.vcs import git, repos
from pcc_task.box.job import Job
from pcc_task.children import SANDBOX, SESSION
from pcc_task.repairing import steps
from pcc_task.results import delivery, quarantine
from pcc_task.state import spec as specs
from pcc_task.state import summaries, tasks
from pcc_task.state.budgets import usd
from pcc_task.state.tasks import FAILED, KILLED, LANDED, LANDING, SUCCEEDED, Task


def close(job: Job) -> None:
    """End the task's box, and then the task, unless it has yet to land."""
    task, children = job.task, job.children
    ending = [children.begin(SANDBOX, "kill", task.box)] if task.box else []
    if not task.repair_of:
        job.hold(delivery.hold(job) if task.path else None)
        if not task.path and _is_unused(job):
            ending.append(children.begin(SESSION, "cleanup", job.workspace.name))
    for child in ending:
        try:
            children.finish(child)
        except PccError as error:
            job.log.warn(f"Could not tidy up: {error}")
    job.save(box_until=min(time.time(), task.box_until or 0))
    with job.db.transaction():
        is_killed = job.must_stop() and job.task.stop == KILLED
        if task.land and task.path and task.outcome == SUCCEEDED and not is_killed:
            job.save(stage=LANDING, reserved=0, stop=None, reason=None)
    if job.task.stage == LANDING:
        job.log.say("Waiting to land.")
    else:
        finish(job)


def _is_unused(job: Job) -> bool:
    if not (workspace := job.find_workspace()) or not workspace.checkout:
        return False
    return git.commit(workspace.path, "HEAD") == workspace.base


def finish(job: Job) -> None:
    """Give the task its last status."""
    if job.task.repair_of:
        steps.after(job)
    task = job.task
    status, reason = task.outcome or FAILED, task.fault or task.reason
    result = f"The work is in {task.path}" if task.path else "Nothing changed"
    result = "The work has landed" if task.landing == LANDED else result
    result = str(task.landing_reason) if task.landing == tasks.PR_OPEN else result
    words = status.replace("_", " ").capitalize() + (f": {reason.rstrip('.')}" if reason else "")
    job.log.say(f"{words}. {result}.")
    job.log.say(
        f"Cost: {usd(task.cost)} = {usd(task.box_cost)} for {clock.span(task.box_seconds)} of box "
        f"time at {usd(task.rate)} an hour + {usd(task.agent_cost)} for the agent."
    )
    with job.db.transaction():
        job.save(has_prompt=_keeps_prompt(job))
        job.save(paused_at=None, paused_until=None)
        job.save(status=status, stage=None, files=task.files or 0, ended_at=time.time())
        data: event_kinds.TaskEnded = {
            "task": task.id,
            "name": task.name,
            "status": status,
            "flagged": json.loads(task.flagged),
        }
        text = f"The task {task.name} has ended: {status}."
        events.post(
            job.db, task.repo, event_kinds.TASK_ENDED, text, data=data, once=f"task_ended:{task.id}"
        )
    if not job.task.has_prompt:
        specs.forget(job.db, task)
    for name in os.listdir(task.file("")):
        if name == tasks.ABANDON:
            os.unlink(task.file(name))
        elif name.startswith(quarantine.PREFIX):  # Left by a runner that was killed.
            shutil.rmtree(task.file(name), ignore_errors=True)


def _keeps_prompt(job: Job) -> bool:
    """Return whether a repair or a retry may still need the task's request."""
    task, spec = job.task, job.spec
    if task.repair_of or task.landing == LANDED:
        return False
    if task.outcome == SUCCEEDED:
        return bool(task.path) and (spec.land or spec.keep_prompt)
    return bool(task.has_prompt) or spec.land or spec.keep_prompt


def notify(db: Store, everyone: list[Task]) -> None:
    """Run `notify.command` once all the tasks of a plan have ended. A plain batch runs none."""
    own = [task for task in everyone if not task.repair_of]
    is_plan = any(task.land or task.waits_for or task.status == tasks.SKIPPED for task in own)
    if not is_plan or any(task.ended_at is None for task in everyone):
        return
    first = "UPDATE tasks SET notified = 1 WHERE batch = ? AND NOT notified"
    if db.execute(first, [own[0].batch]).rowcount:
        repo = repos.known_as(own[0].repo)
        text = f"{summaries.of_batch(everyone)} See `pcc summary`."
        notices.person(Config(repo), text, own[0].batch, repo.root)
