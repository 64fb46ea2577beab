"""Getting a task ready for its agent: a workspace, a box, and the files in it."""

import json
import re
import time
from contextlib import suppress
from datetime import datetime

from pcc_common.errors import PccError, Refused
from pcc_common.output import Record
from pcc_common.settings.shared import BOX_RATES
from pcc_common.state import workspaces
from pcc_common.system import files, log
from pcc_common.vcs import git, repos
from pcc_common.work import snapshots
from pcc_task import agents
from pcc_task.box import boxes, credentials, history, home_archive, pool, templates
from pcc_task.box.job import Job
from pcc_task.children import SANDBOX, SESSION, Cancelled
from pcc_task.masking import Secrets
from pcc_task.repairing import steps
from pcc_task.results import delivery
from pcc_task.running import dependencies, resuming
from pcc_task.state import tasks
from pcc_task.state.budgets import usd
from pcc_task.state.tasks import CLOSING, PREPARING, UPLOADING, WORKING


def set_up(job: Job, resumed: bool) -> None:
    """Bring the task to the stage `working`. There is no work to lose yet, so a failure ends it."""
    try:
        if job.must_stop():
            raise Cancelled
        if job.task.repair_of and not job.task.base:
            _begin_repair(job)
        if not (job.task.outcome or job.spec.in_workspace):
            _fill_box(job, resumed)
        if job.must_stop():
            raise Cancelled
        job.save(stage=CLOSING if job.task.outcome else WORKING)
    except Cancelled:
        job.save(stage=CLOSING, outcome=job.task.stop)
    except Exception as error:
        if isinstance(error, PccError) and error.code == boxes.UNFIT:
            resuming.halt_batch(job, f"the agent of {job.task.name} could not work in its box")
        job.fail(error)
    if job.task.stage == CLOSING and (resumed or job.task.fault or not job.task.box):
        with suppress(PccError):
            _find_leftovers(job)


def _begin_repair(job: Job) -> None:
    """Have the workspace's files combined with the target, and take them as the task's base."""
    steps.before(job)
    if not (checkout := job.workspace.checkout):
        raise PccError("its workspace is gone. See `pcc session workspaces --all`.")
    head = git.text(checkout.path, "rev-parse", "HEAD")
    tree = snapshots.tree(checkout)
    job.save(base=snapshots.commit(checkout.path, tree, [head], "pcc: the files to repair"))


def _fill_box(job: Job, resumed: bool) -> None:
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


def _prepare(job: Job, grant: credentials.Grant, resumed: bool) -> None:
    if resumed:
        _find_leftovers(job)
    task, children = job.task, job.children
    making = None
    if not task.workspace:
        stacked = _stacked_flags(job)
        flags = (f"--name={task.name}", *job.spec.workspace_flags, *stacked)
        flags += (f"--repo={job.spec.checkout}",) if repos.at(job.spec.checkout) else ()
        making = children.begin(SESSION, "create", *flags)
    if making and templates.name_of(job.spec):  # Set-up needs the workspace's lock files.
        job.adopt(children.finish(making)[0]["id"])
        making = None
    try:
        if not task.box:
            _adopt_box(job, box := _make_box(job, grant))
            templates.charge_for_set_up(job, box)
    finally:
        if making:
            job.adopt(children.finish(making)[0]["id"])


def _stacked_flags(job: Job) -> list[str]:
    try:
        return [] if job.task.land else dependencies.stacked_flags(job.db, job.task)
    except Refused as conflict:
        tasks.ask_to_stop(job.db, tasks.SKIPPED, str(conflict), "id = ?", job.task.id)
        job.must_stop()
        raise Cancelled from None


def _make_box(job: Job, grant: credentials.Grant) -> Record:
    if waiting := pool.take(job, grant.hosts):
        return waiting
    flags = (
        f"--label=task={job.task.id}",
        *(f"--allow-host={host}" for host in grant.hosts if host),
        *job.spec.box.flags(),
        *templates.create_flags(job),
    )

    child = job.children.begin(SANDBOX, "create", f"--timeout={job.lifetime:f}", *flags)
    return job.children.finish(child, job.must_stop)[0]


def _find_leftovers(job: Job) -> None:
    """Adopt the workspace and the box that a runner made but was killed before it could record."""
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
        home = home_archive.pack(job.spec, grant, task.budget, workspace.base, _history(job))
        box_base, remarks = prepare(home)
    for remark in remarks:
        job.log.warn(remark)
    if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", box_base):
        raise PccError("the box could not make a repository. Check that git works in its image.")
    job.save(box_base=box_base)


def _history(job: Job) -> history.History | None:
    if not job.spec.history:
        return None
    past = history.pack(job.repo, job.config, job.spec, job.workspace)
    files.replace(job.task.file(history.TIPS), " ".join(past.tips.values()).encode())
    return past
