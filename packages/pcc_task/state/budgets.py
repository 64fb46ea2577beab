"""Limits on spending. A task that is under way counts for its reservation, or its cost if more."""

import os
import statistics
import time
from datetime import datetime
from typing import NamedTuple

from pcc_common import config as configs
from pcc_common import output
from pcc_common.config import Config
from pcc_common.settings import Setting
from pcc_common.state.store import Store
from pcc_task import agents
from pcc_task.settings import DAILY, MONTHLY, PER_TASK
from pcc_task.state import tasks
from pcc_task.state.tasks import Task

_FIRST_GUESS = 1.0
"""Dollars to set aside for an agent that has no budget and no history."""
_CRUMB = 1e-9


class Limit(NamedTuple):
    period: str
    """`day` or `month`, by the local calendar."""
    dollars: float
    repo: str | None
    """Whose tasks it counts; None for all."""

    def __str__(self) -> str:
        whose = "this repository's" if self.repo else "the"
        return f"{whose} limit of {usd(self.dollars)} a {self.period}"


class BudgetUse(NamedTuple):
    spent: float
    reserved: float
    """Set aside for running tasks, and not yet spent."""


def usd(dollars: float) -> str:
    return output.cell("cost_usd", dollars)


def limits(config: Config) -> list[Limit]:
    return [
        Limit(period, dollars, repo)
        for period, setting in (("day", DAILY), ("month", MONTHLY))
        for dollars, repo in _each_value(config, setting)
    ]


def task_budget(config: Config) -> float | None:
    return min((dollars for dollars, _ in _each_value(config, PER_TASK)), default=None)


def _each_value(config: Config, setting: Setting[float | None]) -> list[tuple[float, str | None]]:
    """Return the user's limit and the repository's: a cloned file must not lift the user's."""
    variable, file = os.environ.get(setting.variable), config.user_file
    sources: list[tuple[object, str, str | None]] = [
        (variable, setting.variable, None) if variable else (file.get(setting.key), file.path, None)
    ]
    if config.repo and config.repo_file:
        sources.append((config.repo_file.get(setting.key), config.repo_file.path, config.repo.key))
    return [
        (configs.checked(setting, value, source) or 0.0, repo)
        for value, source, repo in sources
        if value is not None
    ]


def period_start(period: str) -> float:
    midnight = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
    return (midnight if period == "day" else midnight.replace(day=1)).timestamp()


def standing(db: Store, period: str, repo: str | None) -> BudgetUse:
    condition = "(ended_at >= ?1 OR status = ?2) AND (?3 IS NULL OR repo = ?3)"
    counted = tasks.select(db, condition, period_start(period), tasks.RUNNING, repo)
    unspent = (max(0, task.reserved - task.cost) for task in counted if task.ended_at is None)
    return BudgetUse(sum(task.cost for task in counted), sum(unspent))


def past_costs(db: Store, repo: str, agent: str) -> list[float]:
    condition = f"repo = ? AND agent = ? AND agent_since IS NOT NULL AND NOT {tasks.ACTIVE}"
    return [task.cost for task in tasks.select(db, condition, repo, agent) if not task.repair_of]


def reservation(db: Store, task: Task, timeout: float) -> float:
    if task.budget is not None:
        return task.budget
    past = past_costs(db, task.repo, task.agent)
    first = 0 if task.agent in (agents.COMMAND, agents.NONE) else _FIRST_GUESS
    return task.rate * timeout / 3600 + (statistics.median(past) if past else first)


def admit(db: Store, task: Task, timeout: float, within: list[Limit]) -> str | None:
    """Reserve the task's money and mark it as running, in one step. Else say why not."""
    with db.transaction():
        needed = reservation(db, task, timeout) if within else task.budget or 0
        for limit in within:
            left = limit.dollars - sum(standing(db, limit.period, limit.repo))
            if needed > left + _CRUMB or left < _CRUMB:
                return f"it needs {usd(needed)}, and {usd(max(0, left))} is left of {limit}"
        started = {"status": tasks.RUNNING, "stage": tasks.PREPARING, "started_at": time.time()}
        db.update("tasks", task.id, {**started, "reserved": needed})
    return None


def review(db: Store, task: Task, within: list[Limit]) -> tuple[list[str], str | None]:
    """Return the warnings that are due, and why the task must stop if it must."""
    warnings, stop = [], None
    if task.budget is not None:
        whole = f"its budget of {usd(task.budget)}"
        warnings += _warnings(task.cost, task.budget, whole)
        if task.cost and task.cost >= task.budget:
            stop = f"it reached {whole}"
    for limit in within:
        now = standing(db, limit.period, limit.repo)
        warnings += _warnings(now.spent, limit.dollars, str(limit))
        # Past its own reservation it may use what is left, but not what others have set aside.
        if task.cost > task.reserved and sum(now) >= limit.dollars - _CRUMB:
            stop = stop or f"it reached {limit}"
    return warnings, stop


def _warnings(spent: float, dollars: float, what: str) -> list[str]:
    passed = (share for share in (50, 80) if spent and spent >= dollars * share / 100)
    return [f"Warning: {share}% of {what} is spent." for share in passed]
