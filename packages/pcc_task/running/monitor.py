"""While the agent works: relaying its output, counting its cost, and stopping it when it must."""

import os
import re
import selectors
import time
from collections.abc import Iterator

from pcc_common.errors import PccError
from pcc_common.system import clock
from pcc_task import agents, children
from pcc_task.box.job import Job
from pcc_task.masking import Lines
from pcc_task.settings import GRACE, TOKEN_PRICES
from pcc_task.state import budgets, tasks
from pcc_task.state.tasks import COLLECTING, FAILED, OVER_BUDGET, SUCCEEDED, TIMEOUT

_TICK = 0.25
_REVIEW_EVERY = 2.0
_STOP_PATIENCE = 15.0
_HOMECOMING = 300.0
_SUMMARY_LIMIT = 2000


def work(job: Job) -> None:
    step = job.box.agent_step() if job.task.agent_since else None
    if not step and job.must_stop():
        job.save(stage=COLLECTING, outcome=job.task.stop)
        return
    watch = _Watch(job)
    follower = job.box.follow(ended=step is not None and step["state"] != "running")
    try:
        if not step:
            job.save(agent_since=time.time(), timeout=_allowed_time(job))
            # The box enforces the timeout, so that it holds with no runner too.
            job.box.start_agent(job.task.timeout)
        who = {agents.COMMAND: "the command", agents.NONE: "no agent (a dry run)"}
        limit = clock.span(job.task.timeout)
        job.log.say(f"Running {who.get(job.spec.agent, job.spec.agent)}, for {limit} at most.")
        exit_code = watch.read(follower)
    finally:
        children.end(follower)
    if job.must_stop() or exit_code is not None:
        outcome, reason = _verdict(job, watch.report, exit_code)
    else:
        outcome, reason = _why_it_vanished(job)

    def storable(text: str) -> str:
        # Colours first: `grep --color` puts them in the middle of a secret.
        lines = map(agents.plain, text.replace("\0", "").split("\n"))
        return job.log.secrets.mask("\n".join(lines).strip())[:_SUMMARY_LIMIT]

    job.save(
        stage=COLLECTING,
        outcome=outcome,
        reason=reason and storable(reason),
        exit_code=exit_code,
        summary=storable(watch.report.summary) or None,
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
    deadline = time.monotonic() + _STOP_PATIENCE
    while (step := job.box.agent_step()) and step["state"] == "running":
        if time.monotonic() > deadline:
            raise PccError("lost sight of the agent, which is still running.")
        time.sleep(_TICK)
    state = step["state"] if step else "lost"
    if state == "timeout":
        return TIMEOUT, f"it reached its timeout of {clock.span(job.task.timeout)}"
    if state == "stopped":
        return tasks.KILLED, "its step in the box was stopped"
    return FAILED, "the agent's process was lost"


class _Watch:
    def __init__(self, job: Job) -> None:
        self.report = agents.Report()
        self._job = job
        self._agent = agents.named(job.spec.agent)
        self._limits = budgets.limits(job.config)
        self._prices = job.config.get(TOKEN_PRICES)
        self._count = 0
        self._reviewed_at = 0.0
        self._stopped_at: float | None = None

    def read(self, child: children.Child) -> int | None:
        """Read the output from its start. Returns the agent's status, if it ended by itself."""
        assert child.stdout
        lines = Lines(self._job.log.secrets)
        with selectors.DefaultSelector() as selector:
            selector.register(child.stdout, selectors.EVENT_READ)
            while True:
                if selector.select(_TICK):
                    if not (chunk := os.read(child.stdout.fileno(), 1 << 16)):
                        break
                    self._relay(lines.feed(chunk))
                self._check()
                if self._stopped_at and time.monotonic() > self._stopped_at + _STOP_PATIENCE:
                    return None
        said = child.communicate()[1].decode(errors="replace").strip()
        if child.returncode or not (found := re.search(r"status ?(\d{0,3})$", said)):
            raise PccError(said.rpartition("\n")[2] or "the connection to the box was lost.")
        self._relay(lines.finish())
        if self.report.unfinished:
            self._job.log.relay(self._count + 1, self.report.unfinished)
        self._review_money()
        return int(found[1]) if found[1] else None

    def _relay(self, lines: Iterator[str]) -> None:
        for line in lines:
            for text in agents.progress(self._agent, line, self.report):
                self._count += 1
                self._job.log.relay(self._count, text)
            if self._job.spec.agent == agents.COMMAND and not line.startswith("{"):
                self.report.summary = agents.plain(line).strip() or self.report.summary

    def _check(self) -> None:
        job, timeout = self._job, self._job.task.timeout
        elapsed = time.time() - (job.task.agent_since or 0)
        for share in (1 / 2, 5 / 6):
            if timeout * share <= elapsed < timeout:
                used, whole = clock.span(timeout * share), clock.span(timeout)
                job.log.warn(f"Warning: {used} of its timeout of {whole} is used.")
        if (
            self._cost() > job.task.agent_cost
            or time.monotonic() > self._reviewed_at + _REVIEW_EVERY
        ):
            self._review_money()
        if job.must_stop() and self._stopped_at is None:
            job.log.say(f"Stopping the agent: {job.task.reason}.")
            job.box.stop_agent()
            self._stopped_at = time.monotonic()

    def _cost(self) -> float:
        prices = self._prices
        return self.report.cost(
            agents.Tokens(**prices) if prices else self._agent.prices(self.report.model)
        )

    def _review_money(self) -> None:
        job = self._job
        self._reviewed_at = time.monotonic()
        # A second reading passes through smaller totals, but the agent's own figure is final.
        cost = self._cost()
        if cost > job.task.agent_cost or (self.report.dollars or 0) not in (0, job.task.agent_cost):
            job.save(agent_cost=cost)
        warnings, stop = budgets.review(job.db, job.task, self._limits)
        for warning in warnings:
            job.log.warn(warning)
        if stop:
            tasks.ask_to_stop(job.db, OVER_BUDGET, stop, "id = ?", job.task.id)
