"""Running a repair on this machine, in its workspace: a session's own agent, or a command."""

import os
import select
import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pcc_common.state import sessions
from pcc_common.system import children, clock, locks
from pcc_common.vcs import git
from pcc_task import agents, masking
from pcc_task.box.job import Job
from pcc_task.children import SESSION
from pcc_task.settings import TOKEN_PRICES
from pcc_task.state import budgets, tasks

# It leads the agent's process group, and holds a lock. When the runner is killed its stdin ends,
# so no agent works unwatched, and the next runner starts none until this one has gone.
_GUARD = "trap '' TERM; read -r _; kill -TERM 0; sleep 2; kill -KILL 0"
_TICK = 0.1
_REVIEW_EVERY = 2.0
_SUMMARY_LIMIT = 2000


def work(job: Job) -> None:
    """Run the agent to its end, and store its outcome. After a crash it starts again."""
    lock = locks.acquire(job.task.file("agent.lock"))
    try:
        if job.task.outcome:
            return
        if job.must_stop():
            job.save(outcome=job.task.stop)
            return
        job.save(agent_since=time.time(), timeout=job.spec.timeout)
        who = "the command" if job.spec.command else job.spec.agent
        job.log.say(
            f"Running {who} in {job.workspace.path}, for {clock.span(job.spec.timeout)} at most."
        )
        watch = _Watch(job)
        with _started(job, lock) as (child, output):
            status = watch.follow(child, output)
    finally:
        os.close(lock)
    outcome, reason = _outcome(job, watch, status)
    mask = job.log.secrets.mask
    summary = mask(watch.report.summary.replace("\0", "").strip())[:_SUMMARY_LIMIT]
    job.save(
        outcome=outcome, reason=reason and mask(reason), exit_code=status, summary=summary or None
    )


def _outcome(job: Job, watch: "_Watch", status: int | None) -> tuple[str, str | None]:
    if status == 0 and not watch.report.error:
        return tasks.SUCCEEDED, None
    if job.task.stop:
        return job.task.stop, job.task.reason
    cause = watch.report.error or watch.last_complaint
    return tasks.FAILED, f"the agent exited with status {status}" + (f": {cause}" if cause else "")


def _argv(job: Job) -> list[str]:
    """pcc-session knows the conversation, and leaves the user's own permission rules in force."""
    if job.spec.command:
        return ["/bin/sh", "-c", job.spec.command]
    model = [f"--model={job.spec.model}"] if job.spec.model else []
    return SESSION.argv("resume", "--headless", job.workspace.id, "--", job.spec.agent, *model)


@contextmanager
def _started(job: Job, lock: int) -> Iterator[tuple[children.Child, int]]:
    """Start the agent with the brief on stdin. Yields it, and a descriptor to read its output."""
    path, folder = job.workspace.path, job.task.file("")
    environment = git.neutral_environment() | dict(job.spec.variables) | {"PWD": path}
    environment.pop(sessions.ID_VARIABLE, None)  # That of whoever asked for the repair.
    guard = children.start(
        ["/bin/sh", "-c", _GUARD], stdin=children.PIPE, place="group", pass_fds=[lock]
    )
    try:
        with tempfile.TemporaryFile(dir=folder) as brief:
            brief.write(job.spec.prompt.encode())
            brief.seek(0)
            child = children.start(
                _argv(job),
                cwd=path,
                env=environment,
                stdin=brief,
                stderr=children.STDOUT,
                place=guard.pid,
            )
        assert child.stdout
        try:
            os.set_blocking(child.stdout.fileno(), False)
            yield child, child.stdout.fileno()
        finally:
            children.end(child, group=guard.pid)
    finally:
        # What the agent left running could change the files after they were judged.
        children.signal_group(guard.pid, signal.SIGKILL)
        guard.communicate()


class _Watch:
    """Logs what the agent says, counts its cost, and has it stopped at a limit."""

    def __init__(self, job: Job) -> None:
        self.report = agents.Report()
        self.last_complaint = ""
        self._job = job
        self._agent = agents.named(job.spec.agent)
        self._limits = budgets.limits(job.config)
        self._spent_before = job.task.agent_cost
        self._count = job.log.agent_lines
        names = {name for agent in agents.NAMES for name in agents.named(agent).CREDENTIALS}
        job.log.secrets = masking.Secrets({os.environ[n]: n for n in names if n in os.environ})

    def follow(self, child: children.Child, output: int) -> int | None:
        """Return the agent's status, or None if it must be stopped."""
        lines, reviewed_at = masking.Lines(self._job.log.secrets), time.monotonic()
        while not self._job.must_stop():
            # Not until the pipe ends: what the agent left running may hold it.
            has_exited = child.poll() is not None
            is_ready = select.select([output], [], [], 0 if has_exited else _TICK)[0]
            if is_ready and (chunk := os.read(output, 1 << 20)):
                self._hear(lines.feed(chunk))
            elif is_ready and not has_exited:
                time.sleep(_TICK / 10)
            if has_exited:
                break
            if is_ready or time.monotonic() > reviewed_at + _REVIEW_EVERY:
                reviewed_at = time.monotonic()
                self._count_cost()
                self._enforce_limits()
        self._hear(lines.finish())
        self._count_cost()
        return child.poll()

    def _hear(self, lines: Iterator[str]) -> None:
        for line in lines:
            for text in agents.progress(self._agent, line, self.report):
                self._count += 1
                self._job.log.relay(self._count, text)
            if not line.startswith("{") and (text := agents.plain(line).strip()):
                self.last_complaint = text[:300]
                if self._job.spec.command:
                    self.report.summary = text

    def _count_cost(self) -> None:
        job, report = self._job, self.report
        given = job.config.get(TOKEN_PRICES)
        prices = agents.Tokens(**given) if given else self._agent.prices(report.model)
        # An agent's own figure covers the whole conversation that it resumed.
        own = report if job.spec.command else agents.Report(tokens=report.tokens)
        if (cost := self._spent_before + own.cost(prices)) > job.task.agent_cost:
            job.save(agent_cost=cost)

    def _enforce_limits(self) -> None:
        job = self._job
        warnings, over = budgets.review(job.db, job.task, self._limits)
        for warning in warnings:
            job.log.warn(warning)
        if over:
            tasks.ask_to_stop(job.db, tasks.OVER_BUDGET, over, "id = ?", job.task.id)
        elif time.time() > (job.task.agent_since or 0) + job.task.timeout:
            reason = f"it reached its timeout of {clock.span(job.task.timeout)}"
            tasks.ask_to_stop(job.db, tasks.TIMEOUT, reason, "id = ?", job.task.id)
