"""Retrying a stage. If it keeps failing the box is kept, since it has the only copy of the work."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import NoReturn

from pcc_common import errors
from pcc_common.errors import PccError
from pcc_common.state import holds
from pcc_common.state.holds import Hold
from pcc_task.box.boxes import Gone
from pcc_task.box.job import Job
from pcc_task.state import tasks
from pcc_task.state.tasks import CLOSING, FAILED, KILLED, WORKING

_ATTEMPTS = 3
_LONGEST_PAUSE = 60
_KEPT_FOR = "1d"


class BoxRetained(Exception):
    """The task has ended for now, with its work still in its box."""


def run_with_retries(job: Job, step: Callable[[Job], None]) -> None:
    for attempt in count(1):
        try:
            if attempt > 1:
                job.wake_box()
            step(job)
        except Gone as error:
            if job.must_stop() and job.task.stop == KILLED:
                job.save(stage=CLOSING, outcome=KILLED)
            else:
                job.fail(error)
        except Exception as error:
            cause = errors.explain(error)
            if os.path.exists(job.task.file(tasks.ABANDON)):
                job.save(stage=CLOSING, outcome=KILLED, reason="it was killed with --force")
                return
            if attempt >= _ATTEMPTS and not _may_pass(job, cause):
                _keep(job, cause)
            _pause(job, min(2 ** (attempt - 1) - 1, _LONGEST_PAUSE))
            continue
        return


def _may_pass(job: Job, cause: PccError) -> bool:
    """Return whether to go on trying: an outage is no reason to give up on a working agent."""
    is_outage = cause.status == errors.FAILED and cause.code not in ("internal", "no_key")
    task = job.task
    has_time = task.agent_since is not None and task.time_used < task.timeout
    if passes := is_outage and task.stage == WORKING and has_time and not job.must_stop():
        job.log.warn(f"Warning: cannot reach the box, and will go on trying: {cause}")
    return passes


def _pause(job: Job, seconds: float) -> None:
    until = time.monotonic() + seconds
    while time.monotonic() < until and not job.must_stop():
        time.sleep(0.25)


def _keep(job: Job, cause: PccError) -> NoReturn:
    box, name = job.task.box, job.task.name
    if not job.task.rate:
        with suppress(PccError):
            job.box.ask("extend", _KEPT_FOR)
    fault = job.log.secrets.mask(
        f"its work could not be brought home: {str(cause).rstrip('.')}. "
        f"The box {box} is kept. Try again with `pcc task wait {name}`, copy the files with "
        f"`pcc sync pull repo DIR --via 'pcc-sandbox exec --no-log --shell {box} --'`, "
        f"or give them up with `pcc task kill --force {name}`."
    )
    if not job.task.repair_of:
        job.hold(Hold(holds.WORK_IN_BOX, "its task's work is still in the box"))
    job.save(fault=fault, fault_status=errors.FAILED)
    job.log.say(f"Failed: {fault}")
    job.save(status=FAILED, ended_at=time.time())
    raise BoxRetained
