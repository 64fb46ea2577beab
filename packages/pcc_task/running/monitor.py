"""Running the agent in its box, and working out how it ended."""

import time

from pcc_common.errors import PccError
from pcc_common.system import clock
from pcc_task import agents, children
from pcc_task.box.job import Job
from pcc_task.running import resuming
from pcc_task.running.output_watch import STOP_PATIENCE, Watch
from pcc_task.settings import GRACE
from pcc_task.state import budgets, tasks
from pcc_task.state.tasks import COLLECTING, FAILED, OVER_BUDGET, SUCCEEDED, TIMEOUT

_TICK = 0.25
_HOMECOMING = 300.0
_SUMMARY_LIMIT = 2000


def work(job: Job) -> None:
    """Run the agent to its end, resuming it where that helps, and store how it ended."""
    while not _launch(job):
        pass


def _launch(job: Job) -> bool:
    """Start the agent, or find it running, and watch it. Returns False if it is to be resumed."""
    launch = job.task.launches
    step = job.box.agent_step(launch) if job.task.agent_since else None
    if not step and launch:
        forgets = getattr(agents.named(job.spec.agent), "FORGETS_ON_SIGTERM", False)
        job.box.stop_agent(launch - 1, abruptly=forgets)
        if job.task.paused_at:
            resuming.wait_out_pause(job)
    if not step and job.must_stop():
        job.save(stage=COLLECTING, outcome=job.task.stop)
        return True
    watch = Watch(job)
    follower = job.box.follow(launch, ended=step is not None and step["state"] != "running")
    try:
        if not step:
            _start(job)
        exit_code = watch.read(follower)
    finally:
        children.end(follower)
    report = watch.report
    has_failed = exit_code is not None and (exit_code != 0 or report.error)
    if not job.must_stop() and (watch.is_stuck or (has_failed and report.trouble)):
        reason = (
            resuming.after_trouble(job, report, watch.trouble_since or time.time())
            if report.trouble
            else resuming.after_stall(job, report)
        )
        if reason is None:
            return False
        job.box.stop_agent(launch)
        _store(job, report, FAILED, reason, exit_code)
    elif has_failed and job.task.conversation and not (job.task.stop or watch.has_progressed):
        resuming.start_afresh(job)
        return False
    elif job.task.stop or exit_code is not None:
        _store(job, report, *_verdict(job, report, exit_code), exit_code)
    else:
        _store(job, report, *_why_it_vanished(job), None)
    return True


def _start(job: Job) -> None:
    if not job.task.launches:
        job.save(agent_since=time.time(), timeout=_allowed_time(job))
        who = {agents.COMMAND: "the command", agents.NONE: "no agent (a dry run)"}
        limit = clock.span(job.task.timeout)
        job.log.say(f"Running {who.get(job.spec.agent, job.spec.agent)}, for {limit} at most.")
    task, resume = job.task, []
    if task.conversation:
        launch = agents.Launch(job.spec.model, task.budget, conversation=task.conversation)
        resume = agents.named(job.spec.agent).argv(launch)
    # The box enforces the timeout, so that it holds with no runner too.
    left = max(task.timeout - task.time_used, 1) if task.launches else task.timeout
    job.box.start_agent(left, task.launches, resume)


def _store(
    job: Job, report: agents.Report, outcome: str, reason: str | None, exit_code: int | None
) -> None:
    def storable(text: str) -> str:
        # Colours first: `grep --color` puts them in the middle of a secret.
        lines = map(agents.plain, text.replace("\0", "").split("\n"))
        return job.log.secrets.mask("\n".join(lines).strip())[:_SUMMARY_LIMIT]

    job.save(
        stage=COLLECTING,
        outcome=outcome,
        reason=reason and storable(reason),
        exit_code=exit_code,
        summary=storable(report.summary) or None,
    )


def _allowed_time(job: Job) -> float:
    left = (job.task.box_until or 0) - time.time()
    allowed = max(left - min(_HOMECOMING, job.config.get(GRACE) / 4), left / 2, 1)
    if allowed >= job.spec.timeout:
        return job.spec.timeout
    job.log.warn(
        f"Warning: its box can live only {clock.span(left)} more, so the timeout is "
        f"{clock.span(allowed)}, which leaves time to bring the work home."
    )
    return allowed


def _verdict(job: Job, report: agents.Report, exit_code: int | None) -> tuple[str, str | None]:
    if exit_code == 0 and not report.error:
        return SUCCEEDED, None
    if job.task.stop:
        return job.task.stop, job.task.reason
    if report.out_of_money:
        return OVER_BUDGET, f"it reached its budget of {budgets.usd(job.task.budget or 0)}"
    return FAILED, report.error or f"the agent exited with status {exit_code}"


def _why_it_vanished(job: Job) -> tuple[str, str]:
    # The step may take a moment more to end than the script that it runs.
    deadline = time.monotonic() + STOP_PATIENCE
    while (step := job.box.agent_step(job.task.launches)) and step["state"] == "running":
        if time.monotonic() > deadline:
            raise PccError("lost sight of the agent, which is still running.")
        time.sleep(_TICK)
    state = step["state"] if step else "lost"
    if state == "timeout":
        return TIMEOUT, f"it reached its timeout of {clock.span(job.task.timeout)}"
    if state == "stopped":
        return tasks.KILLED, "its step in the box was stopped"
    return FAILED, "the agent's process was lost"
