import csv
import io
import json
import os
import time
from contextlib import closing

import pytest

from pcc_common.config import Config
from pcc_common.state import store
from pcc_common.vcs import repos
from pcc_task.state import budgets, tasks
from support import world
from task import driving
from task.driving import GATE


def configure(**budget):
    world.write(os.environ["HOME"], {".config/pcc/config.json": json.dumps({"budget": budget})})


@pytest.fixture
def db(repo):
    with closing(store.connect()) as opened:
        yield opened.require(tasks.SCHEMA)


def add(db, name, *, ended=None, **fields):
    """A task that had a box for half an hour until ENDED, or else a queued one."""
    task = tasks.Task(name, repos.require(".").repo.key, name, "b", name, "claude", "queued", 0)
    if ended:
        times = dict.fromkeys(("started_at", "box_since", "agent_since"), ended - 1800)
        task = task._replace(status="succeeded", ended_at=ended, box_until=ended, **times)
    db.insert("tasks", task._replace(**fields)._asdict())
    return tasks.by_id(db, name)


def limits():
    return budgets.limits(Config(repos.require(".").repo))


def test_of_sixteen_started_together_against_a_limit_that_allows_five_five_start(boxes, repo):
    configure(daily=5.5)
    flags = ("--budget", "1", "--command", GATE)
    children = [driving.start("--prompt", f"t{number}", *flags) for number in range(16)]
    world.eventually(lambda: sum(child.poll() is not None for child in children) >= 11, 240)

    (day, _) = world.records("pcc-task", "budget")
    assert (day["reserved_usd"], day["left_usd"]) == (5, 0.5)
    world.run("pcc-task", "kill", "--all")
    ended = [world.checked_records(child.communicate()[0])[0] for child in children]
    refused = [task for task in ended if task["started_at"] is None]
    assert [task["status"] for task in refused] == ["over_budget"] * 11
    assert "it needs $1.00, and $0.50 is left of the limit of $5.50 a day" in refused[0]["reason"]
    assert len(world.records("pcc-sandbox", "list", "--all")) <= 5


def test_at_its_budget_a_task_stops_and_its_work_comes_home(boxes, repo):
    configure(boxRates={"native": 3.6})
    agent = """echo half > half.txt; echo '{"total_cost_usd": 2.5}'; sleep 600"""
    task, said = driving.run(agent, "--budget", "$2", status=1)

    assert (task["status"], task["agent_cost_usd"], task["files"]) == ("over_budget", 2.5, 1)
    assert task["box_cost_usd"] == pytest.approx(driving.rows()[0].box_seconds / 1000, abs=1e-4)
    assert "50% of its budget of $2.00" in said
    assert "80% of its budget of $2.00" in said
    assert driving.said(task["name"])[-1].endswith("at $3.60 an hour + $2.50 for the agent.")


def test_a_task_with_no_budget_may_use_what_is_left_but_not_what_is_reserved(db):
    configure(monthly=10)
    add(db, "last-year", ended=time.time() - 400 * 86400, agent_cost=50, agent="codex")
    fixed, free = add(db, "fixed", budget=6), add(db, "free")
    assert budgets.admit(db, fixed, 3600, limits()) is None
    assert budgets.admit(db, free, 3600, limits()) is None

    assert budgets.review(db, tasks.update(db, free, agent_cost=3.9), limits()) == ([], None)
    _, stop = budgets.review(db, tasks.update(db, free, agent_cost=4), limits())
    assert stop == "it reached the limit of $10.00 a month"
    warnings, stop = budgets.review(db, tasks.update(db, fixed, agent_cost=1), limits())
    assert (warnings, stop) == (["Warning: 50% of the limit of $10.00 a month is spent."], None)


def test_a_repository_can_tighten_a_limit_and_never_lift_one(db, repo):
    configure(daily=5, perTask=1)
    world.write(repo, {".parallel-cc.json": '{"budget": {"daily": 500, "perTask": 100}}'})
    assert "$5.00 a day" in budgets.admit(db, add(db, "big", budget=6), 60, limits())
    assert budgets.task_budget(Config(repos.require(".").repo)) == 1

    world.write(repo, {".parallel-cc.json": '{"budget": {"daily": 2}}'})
    assert "this repository's limit" in budgets.admit(db, add(db, "small", budget=3), 60, limits())


def test_an_estimate_is_the_worst_case_until_there_are_past_tasks(db):
    configure(boxRates={"e2b": 0.5})
    estimate = ("pcc-task", "run", "--estimate", "--provider", "e2b", "--task", "a", "--task", "b")
    said = world.run(*estimate, "--budget", "3", "--table").stdout
    assert "no past tasks" in said
    assert "At worst: $6.00" in said

    for cost in (1, 2, 9):
        add(db, f"t{cost}", ended=time.time(), agent_cost=cost)
    (found,) = world.records(*estimate)
    assert [found[f"{name}_usd"] for name in ("low", "median", "high", "worst")] == [2, 4, 18, None]
    assert len(driving.rows()) == 3


def test_usage_adds_up_a_month_and_its_csv_holds_no_formula(db):
    march = time.mktime((2025, 3, 15, 12, 0, 0, 0, 0, -1))
    add(db, "one", ended=march, provider="e2b", rate=1, agent_cost=2, title="=HYPERLINK(1);@x")
    add(db, "two", ended=march, provider="e2b", rate=1, title="-2+3")
    add(db, "april", ended=march + 30 * 86400, provider="e2b", agent_cost=7)

    (total,) = world.records("pcc-task", "usage", "--month", "2025-03")
    assert [total[name] for name in ("key", "tasks", "box_seconds", "cost_usd")] == [
        "e2b",
        2,
        3600,
        3,
    ]
    text = world.run("pcc-task", "usage", "--month", "2025-3", "--by", "task", "--csv").stdout
    assert [(row["title"], row["cost_usd"]) for row in csv.DictReader(io.StringIO(text))] == [
        ("'=HYPERLINK(1);'@x", "2.5"),
        ("'-2+3", "0.5"),
    ]


def test_cleanup_drops_an_old_log_and_keeps_what_it_cost(db):
    old = add(db, "old", ended=time.time() - 40 * 86400, agent_cost=2)
    add(db, "new", ended=time.time())
    add(db, "kept", ended=time.time() - 40 * 86400, stage="collecting")
    world.write(old.file(""), {"log.jsonl": ""})

    assert [task["name"] for task in world.records("pcc-task", "cleanup")] == ["old"]
    assert not os.path.exists(old.file(""))
    assert [task["name"] for task in world.records("pcc-task", "list")] == ["new", "kept"]
    assert tasks.by_id(db, "old").cost == 2
