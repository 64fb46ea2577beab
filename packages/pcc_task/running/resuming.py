"""Resuming an agent that has stalled or met a rate limit, and waiting until it can be."""

import re
import time
from contextlib import suppress
from datetime import datetime

from pcc_common.errors import PccError
from pcc_common.system import clock
from pcc_task import agents
from pcc_task.box.job import Job
from pcc_task.settings import GRACE, MAX_WAIT, STALL, STALL_RETRIES
from pcc_task.state import tasks
from pcc_task.state.tasks import KILLED, SKIPPED

_FIRST_BACKOFF, _LONGEST_BACKOFF = 5.0, 600.0
_TICK = 1.0


def after_stall(job: Job, report: agents.Report) -> str | None:
    """Arrange for a stalled agent to be resumed. Returns why it is not, if so."""
    stalls, most = job.task.stalls + 1, job.config.get(STALL_RETRIES)
    stalled = f"it showed no progress for {clock.span(job.config.get(STALL))}"
    if stalls > most:
        return f"{stalled}, {stalls} times" if stalls > 1 else stalled
    job.log.warn(f"Warning: {stalled}, so it is stopped and resumed ({stalls} of {most}).")
    _arrange(job, report, stalls=stalls)
    return None


def after_trouble(job: Job, report: agents.Report, since: float) -> str | None:
    """Arrange to wait for the model's API, which has failed SINCE then. Returns why not, if so."""
    assert report.trouble
    trouble, task, now = report.trouble, job.task, time.time()
    said = job.log.secrets.mask(agents.plain(trouble.text.strip().partition("\n")[0]))[:300]
    if trouble.kind == agents.REFUSED:
        halt_batch(job, f"the model's API refused the key of {task.name}")
        return f"the model's API refused its key: {said}"
    backoff = min(_FIRST_BACKOFF * 2 ** min(task.launches - task.stalls, 10), _LONGEST_BACKOFF)
    until = max(trouble.until or 0, now + backoff)
    what = "a rate limit" if trouble.kind == agents.RATE_LIMITED else "an overloaded API"
    if task.waited + until - now > (most := job.config.get(MAX_WAIT)):
        too_long = f"{what} outlasts {MAX_WAIT.key} ({clock.span(most)})"
        halt_batch(job, too_long)
        return f"{too_long}: {said}"
    at = f"{datetime.fromtimestamp(until):%H:%M:%S}"
    job.log.warn(f"Warning: {what}. The batch waits for {clock.span(until - now)}, until {at}.")
    _arrange(job, report, paused_at=since, paused_until=until)
    return None


def start_afresh(job: Job) -> None:
    """Arrange for an agent that could not resume its conversation to be given its prompt again."""
    job.log.warn("Warning: its conversation is gone, so it starts again on the same files.")
    job.save(launches=job.task.launches + 1, conversation=None)


def _arrange(job: Job, report: agents.Report, **changes: object) -> None:
    # Until the model has answered there may be no conversation on disk, and nothing to lose.
    known = report.has_spoken and re.fullmatch(r"\w[\w-]{0,99}", report.conversation or "")
    conversation = report.conversation if known else None
    job.save(launches=job.task.launches + 1, conversation=conversation, **changes)


def halt_batch(job: Job, reason: str) -> None:
    """Stop the agents of the batch, which would all fail alike, so that `retry` can run them."""
    db, task = job.db, job.task
    unfinished = f"batch = ? AND outcome IS NULL AND {tasks.ACTIVE}"
    with db.transaction():
        db.execute(f"UPDATE tasks SET has_prompt = 1 WHERE {unfinished}", [task.batch])
        others, values = f"{unfinished} AND id != ?", (task.batch, task.id)
        not_begun = f"{others} AND agent_since IS NULL"
        tasks.ask_to_stop(db, SKIPPED, reason, not_begun, *values)
        tasks.ask_to_stop(db, KILLED, reason, others, *values)


def wait_out_pause(job: Job) -> None:
    """Wait until the API should answer again. The time counts for nothing but a running box."""
    until, since = job.task.paused_until or 0, job.task.paused_at or 0
    if until > time.time() and not job.must_stop() and not _pause_box(job):
        _extend_box(job, until)
    while (left := until - time.time()) > 0 and not job.must_stop():
        time.sleep(min(left, _TICK))
    job.wake_box()
    job.save(waited=job.task.waited + time.time() - since, paused_at=None, paused_until=None)


def _pause_box(job: Job) -> bool:
    """Pause the box if it costs money and its provider can. Returns whether it is paused."""
    if not job.task.rate:
        return False
    try:
        job.box.ask("pause")
    except PccError:
        return False
    job.save(box_paused_at=job.task.box_paused_at or time.time())
    job.log.say("Its box is paused meanwhile.")
    return True


def _extend_box(job: Job, resumes_at: float) -> None:
    task = job.task
    wanted = resumes_at + task.timeout - task.time_used + job.config.get(GRACE)
    if (more := wanted - (task.box_until or 0)) >= 1:
        # A provider that allows less gives what it can.
        with suppress(PccError):
            job.box.ask("extend", f"{more:f}")
        job.wake_box()
