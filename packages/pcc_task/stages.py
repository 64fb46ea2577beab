"""A task from its start to its end. Each stage can be cut off at any point, and run again."""

import json
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress

from pcc_common import clock, errors, events, git, repos, workspaces
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.settings.task import BOX_RATES, GRACE
from pcc_task import access, agents, delivery, kit, monitor, tasks
from pcc_task.boxes import Gone
from pcc_task.children import SANDBOX, SESSION, Cancelled
from pcc_task.job import SPEC, Job
from pcc_task.masking import Secrets
from pcc_task.money import usd
from pcc_task.tasks import CLOSING, COLLECTING, FAILED, PREPARING, UPLOADING, WORKING

_ATTEMPTS = 3
_KEPT_FOR = "1d"


def run(job: Job, *, resumed: bool) -> None:
    job.children.outwait_orphans(job.task.file("children.lock"))
    try:
        if job.task.stage in (PREPARING, UPLOADING):
            _set_up(job, resumed)
        elif job.task.stage != CLOSING:
            _or_keep_box(job, _take_up)
        if job.task.stage == WORKING:
            _or_keep_box(job, monitor.work)
        if job.task.stage == COLLECTING:
            _or_keep_box(job, _collect)
        _close(job)
    except _Kept:
        pass
    finally:
        job.children.close()


def _set_up(job: Job, resumed: bool) -> None:
    """Until the agent starts there is no work to lose, so any failure simply ends the task."""
    try:
        if job.must_stop():
            raise Cancelled
        grant = access.gather(job.spec)
        job.log.secrets = Secrets(grant.secrets)
        if job.task.stage == PREPARING:
            _prepare(job, grant, resumed)
            job.save(stage=UPLOADING)
        elif resumed:
            job.box.wake(_lifetime(job))
        _upload(job, grant)
        if job.must_stop():
            raise Cancelled
        job.save(stage=WORKING)
    except Cancelled:
        job.save(stage=CLOSING, outcome=job.task.stop)
    except Exception as error:
        _fail(job, error, stage=CLOSING)
    if job.task.stage == CLOSING and (resumed or job.task.fault):
        with suppress(PccError):
            _find_leftovers(job)


def _lifetime(job: Job) -> float:
    return job.spec.timeout + job.config.get(GRACE)


def _prepare(job: Job, grant: access.Grant, resumed: bool) -> None:
    if resumed:
        _find_leftovers(job)
    task, children = job.task, job.children
    making = None
    flags: tuple[str, ...]
    if not task.workspace:
        flags = (f"--name={task.name}", *job.spec.workspace_flags)
        flags += (f"--repo={job.spec.checkout}",) if repos.at(job.spec.checkout) else ()
        making = children.begin(SESSION, "create", *flags)
    try:
        if not task.box:
            flags = (
                *(f"--label=task={task.id}", f"--timeout={_lifetime(job):f}"),
                *(f"--allow-host={host}" for host in grant.hosts if host),
                *job.spec.box_flags,
            )
            _adopt_box(job, children.ask(SANDBOX, "create", *flags)[0])
    finally:
        if making:
            job.adopt(children.finish(making)[0]["id"])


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
    now = time.time()
    job.save(
        box=box["id"],
        provider=box["provider"],
        isolation=box["isolation"],
        rate=rate,
        box_since=now,
        box_until=now + _lifetime(job),
    )


def _upload(job: Job, grant: access.Grant) -> None:
    task, workspace = job.task, job.workspace
    price = f", at {usd(task.rate)} an hour" if task.rate else ""
    job.log.say(f"Sending {workspace.branch} to the {task.provider} box {task.box}{price}.")
    sent = job.box.upload(workspace.path, job.must_stop)
    if left := [file["path"] for file in sent if file.get("status") in ("withheld", "excluded")]:
        job.log.say(f"Kept out of the box: {delivery.some(left)}.")
    agent, install = agents.named(job.spec.agent), []
    if agent.PACKAGE:
        when = {"vm": "always", "container": "missing"}.get(task.isolation or "", "never")
        install = [agent.argv(agents.Launch())[0], when, agent.PACKAGE]
    box_base, remarks = job.box.prepare(kit.pack(job.spec, grant, task.budget), *install)
    for remark in remarks:
        job.log.warn(remark)
    if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", box_base):
        raise PccError("the box could not make a repository. Check that git works in its image.")
    job.save(box_base=box_base)


def _take_up(job: Job) -> None:
    job.log.say("Taking the task up again.")
    job.box.wake(job.config.get(GRACE))
    # This shell's variables may be missing or have other values, and the agent may delete the file.
    known = job.box.secrets()
    with suppress(PccError):
        known |= access.gather(job.spec).secrets
    job.log.secrets = Secrets(known)


def _collect(job: Job) -> None:
    job.log.say("Bringing the work home.")
    delivery.bring_home(job)
    job.save(stage=CLOSING)


class _Kept(Exception):
    pass


def _or_keep_box(job: Job, step: Callable[[Job], None]) -> None:
    """From the agent's start the box holds the only copy of its work."""
    for attempt in range(_ATTEMPTS):
        try:
            if attempt:
                time.sleep(attempt - 1)
                job.box.wake(job.config.get(GRACE))
            return step(job)
        except Gone as error:
            if job.must_stop() and job.task.stop == tasks.KILLED:
                return job.save(stage=CLOSING, outcome=tasks.KILLED)
            return _fail(job, error, stage=CLOSING)
        except Exception as error:
            cause = errors.explain(error)
    job.must_stop()
    if os.path.exists(job.task.file(tasks.ABANDON)):
        return job.save(stage=CLOSING, outcome=job.task.stop or tasks.KILLED)
    box, name = job.task.box, job.task.name
    if not job.task.rate:
        with suppress(PccError):
            job.box.ask("extend", _KEPT_FOR)
    way_out = (
        f"The box {box} is kept. Try again with `pcc-task wait {name}`, copy the files with "
        f"`pcc-sync pull repo DIR --via 'pcc-sandbox exec --no-log --shell {box} --'`, "
        f"or give them up with `pcc-task kill --force {name}`."
    )
    fault = job.log.secrets.mask(f"its work could not be brought home: {cause} {way_out}")
    job.hold("its task's work is still in the box")
    job.log.warn(f"Failed: {fault}")
    job.save(fault=fault, fault_status=errors.FAILED, status=FAILED, ended_at=time.time())
    raise _Kept


def _fail(job: Job, error: Exception, *, stage: str) -> None:
    known = errors.explain(error)
    fault = job.log.secrets.mask(str(known))
    job.save(stage=stage, outcome=FAILED, fault=fault, fault_status=max(known.status, errors.USAGE))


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
        data = {
            "task": task.id,
            "name": task.name,
            "status": status,
            "flagged": json.loads(task.flagged),
        }
        text = f"The task {task.name} has ended: {status}."
        events.post(job.db, task.repo, "task_ended", text, data=data, once=f"task_ended:{task.id}")
    for name in (SPEC, tasks.ABANDON):
        with suppress(FileNotFoundError):
            os.unlink(task.file(name))
