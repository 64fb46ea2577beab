"""A task from its start to its end. Each stage can be cut off at any point, and run again."""

import json
import os
import re
import shutil
import time
from contextlib import suppress
from datetime import datetime

from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.settings.shared import BOX_RATES
from pcc_common.state import event_kinds, events, workspaces
from pcc_common.system import clock, log
from pcc_common.vcs import git, repos
from pcc_task import agents
from pcc_task.box import credentials, home_archive, pool, templates
from pcc_task.box.job import Job
from pcc_task.children import SANDBOX, SESSION, Cancelled
from pcc_task.masking import Secrets
from pcc_task.results import delivery, quarantine
from pcc_task.running import monitor, stage_retry
from pcc_task.state import tasks
from pcc_task.state.budgets import usd
from pcc_task.state.spec import SPEC
from pcc_task.state.tasks import CLOSING, COLLECTING, FAILED, PREPARING, UPLOADING, WORKING


def run(job: Job, *, resumed: bool) -> None:
    job.children.outwait_orphans(job.task.file("children.lock"))
    try:
        if job.task.stage in (PREPARING, UPLOADING):
            _set_up(job, resumed)
        elif job.task.stage != CLOSING:
            stage_retry.guard(job, _take_up)
        if job.task.stage == WORKING:
            stage_retry.guard(job, monitor.work)
        if job.task.stage == COLLECTING:
            stage_retry.guard(job, _collect)
        _close(job)
    except stage_retry.Kept:
        pass
    finally:
        job.children.close()


def _set_up(job: Job, resumed: bool) -> None:
    """Until the agent starts there is no work to lose, so any failure simply ends the task."""
    try:
        if job.must_stop():
            raise Cancelled
        grant = credentials.gather(job.spec)
        job.log.secrets = Secrets(grant.secrets)
        job.save(granted=json.dumps(list(dict.fromkeys(grant.secrets.values()))))
        if job.task.stage == PREPARING:
            _prepare(job, grant, resumed)
            job.save(stage=UPLOADING)
        elif resumed:
            job.wake_box()
        _upload(job, grant)
        templates.finish(job)
        if job.must_stop():
            raise Cancelled
        job.save(stage=WORKING)
    except Cancelled:
        job.save(stage=CLOSING, outcome=job.task.stop)
    except Exception as error:
        job.fail(error)
    if job.task.stage == CLOSING and (resumed or job.task.fault or not job.task.box):
        with suppress(PccError):
            _find_leftovers(job)


def _prepare(job: Job, grant: credentials.Grant, resumed: bool) -> None:
    if resumed:
        _find_leftovers(job)
    task, children = job.task, job.children
    making = None
    if not task.workspace:
        flags = (f"--name={task.name}", *job.spec.workspace_flags)
        flags += (f"--repo={job.spec.checkout}",) if repos.at(job.spec.checkout) else ()
        making = children.begin(SESSION, "create", *flags)
    if making and job.spec.template:  # Set-up needs the workspace's lock files.
        job.adopt(children.finish(making)[0]["id"])
        making = None
    try:
        if not task.box:
            _adopt_box(job, box := _make_box(job, grant))
            templates.charge_for_set_up(job, box)
    finally:
        if making:
            job.adopt(children.finish(making)[0]["id"])


def _make_box(job: Job, grant: credentials.Grant) -> Record:
    if waiting := pool.take(job, grant.hosts):
        return waiting
    flags = (
        f"--label=task={job.task.id}",
        *(f"--allow-host={host}" for host in grant.hosts if host),
        *job.spec.box_flags,
        *templates.create_flags(job),
    )

    def create(lifetime: str) -> Record:
        child = job.children.begin(SANDBOX, "create", f"--timeout={lifetime}", *flags)
        return job.children.finish(child, job.must_stop)[0]

    try:
        return create(f"{job.lifetime:f}")
    except PccError as error:
        # E2B's free plan gives an hour, and says so only by refusing more.
        if not (cap := re.search(r"greater than (\d+) hours?", str(error))):
            raise
        return create(f"{cap[1]}h")


def _find_leftovers(job: Job) -> None:
    """What a runner made but was killed before it could write down."""
    task = job.task
    made = None if task.workspace else workspaces.find(job.db, task.repo, task.name)
    if made and made.checkout and not made.step and made.created_at >= (task.started_at or 0):
        job.adopt(made.id)
    for box in [] if task.box else job.children.ask(SANDBOX, "list", f"--label=task={task.id}"):
        if box["state"] == "running" and not job.task.box:
            _adopt_box(job, box)
        else:
            job.children.ask(SANDBOX, "kill", box["id"])


def _adopt_box(job: Job, box: Record) -> None:
    rate = job.config.get(BOX_RATES).get(box["provider"], box["hourly_rate"])
    job.save(
        box=box["id"],
        provider=box["provider"],
        isolation=box["isolation"],
        rate=rate,
        box_since=time.time(),
        box_until=datetime.fromisoformat(box["expires_at"]).timestamp(),
    )


def _upload(job: Job, grant: credentials.Grant) -> None:
    task, workspace = job.task, job.workspace
    price = f", at {usd(task.rate)} an hour" if task.rate else ""
    job.log.say(f"Sending {workspace.branch} to the {task.provider} box {task.box}{price}.")
    agent, install = agents.named(job.spec.agent), []
    if agent.PACKAGE:
        when = {"vm": "always", "container": "missing"}.get(task.isolation or "", "never")
        install = [agent.argv(agents.Launch())[0], when, agent.PACKAGE]
    with job.box.preparing(*install) as prepare:
        sent = job.box.upload(workspace.path, job.must_stop)
        if left := [
            file["path"] for file in sent if file.get("status") in ("withheld", "excluded")
        ]:
            job.log.say(f"Kept out of the box: {log.listed(left, delivery.SHOWN)}.")
        box_base, remarks = prepare(home_archive.pack(job.spec, grant, task.budget, workspace.base))
    for remark in remarks:
        job.log.warn(remark)
    if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", box_base):
        raise PccError("the box could not make a repository. Check that git works in its image.")
    job.save(box_base=box_base)


def _take_up(job: Job) -> None:
    job.log.say("Taking the task up again.")
    job.wake_box()
    # This shell's variables may be missing or have other values, and the agent may delete the file.
    known = job.box.secrets()
    try:
        known |= credentials.gather(job.spec).secrets
    except PccError:
        if not known:
            raise
    job.log.secrets = Secrets(known)


def _collect(job: Job) -> None:
    job.log.say("Bringing the work home.")
    delivery.bring_home(job)
    job.save(stage=CLOSING)


def _close(job: Job) -> None:
    task, children = job.task, job.children
    ending = [children.begin(SANDBOX, "kill", task.box)] if task.box else []
    job.hold(delivery.hold(job) if task.path else None)
    if not task.path and _is_unused(job):
        ending.append(children.begin(SESSION, "cleanup", job.workspace.name))
    for child in ending:
        try:
            children.finish(child)
        except PccError as error:
            job.log.warn(f"Could not tidy up: {error}")
    job.save(box_until=min(time.time(), task.box_until or 0))
    finish(job)


def _is_unused(job: Job) -> bool:
    workspace = job.workspace
    return bool(workspace.checkout) and git.commit(workspace.path, "HEAD") == workspace.base


def finish(job: Job) -> None:
    task = job.task
    status, reason = task.outcome or FAILED, task.fault or task.reason
    result = f"The work is in {task.path}" if task.path else "Nothing changed"
    words = status.replace("_", " ").capitalize() + (f": {reason.rstrip('.')}" if reason else "")
    job.log.say(f"{words}. {result}.")
    job.log.say(
        f"Cost: {usd(task.cost)} = {usd(task.box_cost)} for {clock.span(task.box_seconds)} of box "
        f"time at {usd(task.rate)} an hour + {usd(task.agent_cost)} for the agent."
    )
    with job.db.transaction():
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
    for name in os.listdir(task.file("")):
        if name in (SPEC, tasks.ABANDON):
            os.unlink(task.file(name))
        elif name.startswith(quarantine.PREFIX):  # Left by a runner that was killed.
            shutil.rmtree(task.file(name), ignore_errors=True)
