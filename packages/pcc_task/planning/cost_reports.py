"""What tasks have cost, and what the next are likely to."""

import csv
import io
import statistics
import time
from collections import defaultdict
from collections.abc import Iterable

from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.settings.shared import BOX_RATES
from pcc_common.state.store import Store
from pcc_common.vcs import repos
from pcc_task import agents
from pcc_task.children import SANDBOX
from pcc_task.settings import GRACE
from pcc_task.state import budgets, tasks
from pcc_task.state.spec import BoxNeeds, Spec
from pcc_task.state.tasks import Task

USAGE_FIELDS = (
    *("month", "by", "key", "title", "tasks"),
    *("box_seconds", "box_cost_usd", "agent_cost_usd", "cost_usd"),
)


def usage(db: Store, month: str, by: str) -> list[Record]:
    """Sum up a month's costs. A task counts in the month in which it ended."""
    groups: dict[str, list[Task]] = defaultdict(list)
    for task in tasks.select(db, "box_since IS NOT NULL"):
        if time.strftime("%Y-%m", time.localtime(task.ended_at)) == month:
            groups[
                {"provider": task.provider or "", "repo": task.repo, "task": task.id}[by]
            ].append(task)
    return [
        {
            "type": "usage",
            "month": month,
            "by": by,
            "key": {
                "provider": key,
                "repo": repos.known_as(group[0].repo).root,
                "task": group[0].name,
            }[by],
            "title": group[0].title if by == "task" else None,
            "tasks": len(group),
            "box_seconds": round(sum(task.box_seconds for task in group), 1),
            "box_cost_usd": round(sum(task.box_cost for task in group), 4),
            "agent_cost_usd": round(sum(task.agent_cost for task in group), 4),
            "cost_usd": round(sum(task.cost for task in group), 4),
        }
        for key, group in groups.items()
    ]


def as_csv(records: Iterable[Record]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(USAGE_FIELDS)
    writer.writerows([_inert(record[name]) for name in USAGE_FIELDS] for record in records)
    return text.getvalue().removesuffix("\n")


def _inert(value: object) -> object:
    """Escape a cell that starts like a formula, which a spreadsheet would run, quoted or not."""
    if not isinstance(value, str):
        return value
    # Where the separator is a semicolon, a new cell starts after each one.
    pieces = " ".join(value.replace("\t", " ").splitlines()).split(";")
    return ";".join(
        "'" + p if p.lstrip(' "').startswith(("=", "+", "-", "@")) else p for p in pieces
    )


def budget_records(caller: Caller) -> list[Record]:
    db, limits = caller.db.require(tasks.SCHEMA), budgets.limits(caller.config)
    rows: list[tuple[str, float | None, str | None]] = []
    for period in ("day", "month"):
        rows += [limit for limit in limits if limit.period == period] or [(period, None, None)]
    records: list[Record] = []
    for period, dollars, repo in rows:
        now = budgets.standing(db, period, repo)
        records.append(
            {
                "type": "budget",
                "period": period,
                "scope": "repository" if repo else "all",
                "limit_usd": dollars,
                "spent_usd": round(now.spent, 4),
                "reserved_usd": round(now.reserved, 4),
                "left_usd": None if dollars is None else round(max(0, dollars - sum(now)), 4),
            }
        )
    if (each := budgets.task_budget(caller.config)) is not None:
        blank = dict.fromkeys(("spent_usd", "reserved_usd", "left_usd"))
        records.append(
            {"type": "budget", "period": "task", "scope": "all", "limit_usd": each, **blank}
        )
    return records


def box_rate(caller: Caller, needs: BoxNeeds) -> tuple[str, float]:
    """Return the provider that a box would come from, and dollars an hour, without making one."""
    rates = caller.config.get(BOX_RATES)
    if (provider := needs.provider) and provider in rates:
        return provider, rates[provider]
    return usable_provider(caller, needs)


def usable_provider(caller: Caller, needs: BoxNeeds) -> tuple[str, float]:
    """Ask pcc-sandbox which provider it would use, and return that with its rate."""
    asked = needs.choice_flags()
    found = SANDBOX.records("providers", *asked, directory=caller.repo.root)
    if chosen := _chosen(caller, found):
        return chosen
    why = "".join(f" {p['reason']}" for p in found if p["name"] == needs.provider and p["reason"])
    raise PccError(f"no such provider is usable.{why} See `pcc sandbox providers`.")


def _chosen(caller: Caller, providers: list[Record]) -> tuple[str, float] | None:
    rates = caller.config.get(BOX_RATES)
    for found in providers:
        if found["chosen"]:
            name: str = found["name"]
            return name, rates.get(name, float(found["hourly_rate"]))
    return None


def _cheaper(caller: Caller, task: Task, needs: BoxNeeds) -> str | None:
    if not task.rate:
        return None
    # With no duration, `auto` goes by price alone.
    asked = needs._replace(provider="auto", duration=None).choice_flags()
    found = _chosen(caller, SANDBOX.ask("providers", *asked, directory=caller.repo.root).records)
    return found[0] if found and found[1] < task.rate else None


def estimate(caller: Caller, task: Task, spec: Spec, count: int) -> Record:
    past = budgets.past_costs(caller.db.require(tasks.SCHEMA), task.repo, task.agent)
    box = task.rate * (spec.timeout + caller.config.get(GRACE)) / 3600
    worst = box if task.agent in (agents.COMMAND, agents.NONE) else None
    worst = (
        worst if task.budget is None else min(task.budget, task.budget if worst is None else worst)
    )
    figures = {
        "median_usd": statistics.median(past) if past else None,
        "low_usd": min(past, default=None),
        "high_usd": max(past, default=None),
        "box_worst_usd": box,
        "worst_usd": worst,
    }
    return {
        "type": "estimate",
        "repo": caller.repo.root,
        "agent": task.agent,
        "provider": task.provider,
        "cheaper_provider": _cheaper(caller, task, spec.box),
        "tasks": count,
        "samples": len(past),
        **{
            name: None if each is None else round(each * count, 4) for name, each in figures.items()
        },
    }


def describe_estimate(record: Record) -> str:
    def usd(name: str) -> str:
        return budgets.usd(record[f"{name}_usd"])

    these = "This task" if record["tasks"] == 1 else f"These {record['tasks']} tasks"
    likely = (
        f"{these} should cost about {usd('median')} ({usd('low')} to {usd('high')}), "
        f"going by {record['samples']} past in this repository."
        if record["samples"]
        else f"This repository has no past tasks by {record['agent']} to go by."
    )
    worst = (
        usd("worst")
        if record["worst_usd"] is not None
        else f"{usd('box_worst')} of box time, and whatever the agent spends, "
        "which only --budget limits"
    )
    cheaper = record["cheaper_provider"]
    advice = f" Box time costs less with --provider {cheaper}." if cheaper else ""
    rounds = record.get("order") or []
    steps = "".join(f"\n{n:>3}. {', '.join(names)}" for n, names in enumerate(rounds, 1))
    order = f"\nThe order:{steps}" if len(rounds) > 1 else ""
    return f"{likely} At worst: {worst}.{advice}{order}"
