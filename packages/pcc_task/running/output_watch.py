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
from pcc_task.settings import STALL, TOKEN_PRICES
from pcc_task.state import budgets, tasks
from pcc_task.state.tasks import OVER_BUDGET

STOP_PATIENCE = 15.0
_TICK = 0.5
_REVIEW_EVERY = 2.0
_TROUBLE_PATIENCE = 5.0
"""How long an agent may retry a failing API by itself. That time is part of its timeout."""
_LAUNCH = re.compile(r"pcc-task: launch (\d{1,9})")
"""The line that work.sh prints before a resumed agent's output."""


class Watch:
    def __init__(self, job: Job) -> None:
        self.report = agents.Report()
        self.is_stuck = False
        """The agent still runs, but has stalled or cannot get an answer from its API."""
        self.trouble_since: float | None = None
        self._job = job
        self._stall = job.config.get(STALL) if job.spec.agent in agents.NAMES else 0
        self._launch = 0
        """Which launch the output has come to."""
        self._steps_before_launch = 0
        self._progress = (0, time.monotonic())
        self._agent = agents.named(job.spec.agent)
        self._limits = budgets.limits(job.config)
        self._prices = job.config.get(TOKEN_PRICES)
        self._count = 0
        self._reviewed_at = 0.0
        self._stopped_at: float | None = None

    @property
    def has_progressed(self) -> bool:
        """Whether the agent has done anything since it was last started."""
        return self.report.steps > self._steps_before_launch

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
                if self.is_stuck:
                    self._review_money()
                    return None
                if self._stopped_at and time.monotonic() > self._stopped_at + STOP_PATIENCE:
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
            if self._job.task.launches and (found := _LAUNCH.fullmatch(line.strip())):
                self._launch, self.trouble_since = int(found[1]), None
                self._progress = (self.report.steps, time.monotonic())
                self._steps_before_launch = self.report.steps
                self.report.begin(self._job.task.conversation or "")
                continue
            for text in agents.progress(self._agent, line, self.report):
                self._count += 1
                self._job.log.relay(self._count, text)
            if self._job.spec.agent == agents.COMMAND and not line.startswith("{"):
                self.report.summary = agents.plain(line).strip() or self.report.summary

    def _check(self) -> None:
        job, timeout = self._job, self._job.task.timeout
        elapsed = job.task.time_used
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
            job.box.stop_agent(job.task.launches)
            self._stopped_at = time.monotonic()
        if not job.task.stop and self._launch == job.task.launches:
            self.is_stuck = self._is_held_up() or self._has_stalled()

    def _is_held_up(self) -> bool:
        """Return whether the API's trouble is more than the agent's own retries will get over."""
        trouble, now = self.report.trouble, time.time()
        self.trouble_since = (self.trouble_since or now) if trouble else None
        # Output that was written while no runner watched may take a moment to be read to its end.
        if not trouble or not self.trouble_since or now < self.trouble_since + _TICK:
            return False
        lasts = max(now, trouble.until or 0) - self.trouble_since
        return lasts > _TROUBLE_PATIENCE and not self.report.running

    def _has_stalled(self) -> bool:
        steps, since = self._progress
        if self.report.steps != steps or self.report.running:
            self._progress = (self.report.steps, time.monotonic())
            return False
        if not self._stall or time.monotonic() < since + self._stall:
            return False
        self._progress = (steps, time.monotonic())
        # Someone may have paused the box.
        return bool(self._job.box.ask("show")["state"] == "running")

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
