"""Plans: tasks that wait for each other, land by themselves, and are repaired."""

import json
import os
from pathlib import Path

import pytest

from support import world
from support.forge import Forge
from task import driving
from task.running import twelve_tasks

TEST = "python3 -B -m unittest discover -q -s tests"


def by_name(output):
    records = world.checked_records(output)
    assert len({record["name"] for record in records}) == len(records)
    return {record["name"]: record for record in records}


def run_plan(plan, *flags, agent="sh -e", status=0):
    argv = ("pcc-task", "run", "--command", agent, *flags, "-")
    return by_name(world.run(*argv, stdin=plan, status=status).stdout)


def prompts_stored():
    return sorted(row.name for row in driving.rows() if os.path.exists(row.file("spec.json")))


@pytest.mark.heavy
def test_of_twelve_tasks_ten_land_and_the_rest_go_on_once_mended(boxes, repo, scratch):
    world.commit(repo, {"shop/__init__.py": "", **twelve_tasks.files("shop")})
    os.environ["PCC_NOTIFY_COMMAND"] = f'echo "$PCC_MESSAGE" >> {scratch}/notices'
    flags = ("--land", "--test", TEST, "--max-concurrent", "12")

    ended = run_plan(twelve_tasks.plan("shop"), *flags, agent=twelve_tasks.agent("shop"), status=1)

    assert {n for n, task in ended.items() if task["landing"] == "landed"} == {*twelve_tasks.LANDS}
    world.run("sh", "-c", TEST)
    assert (repo / "shop/colour.py").read_text().split("\n")[::4] == [
        'COLOUR = "red and blue"',
        "LIMIT = 1",
    ]
    repairs = {name: task["repairs"] for name, task in ended.items() if task["repairs"]}
    assert repairs.pop("red", 0) + repairs.pop("blue", 0) == 1
    assert repairs == {"breaker": 1, "hopeless": 2}
    assert (ended["hopeless"]["landing"], ended["orphan"]["status"]) == ("tests_failed", "skipped")
    assert "hopeless, which did not land" in ended["orphan"]["reason"]
    assert {row["box"] for row in world.records("pcc-merge", "landings") if row["log"]} == {
        "native"
    }
    assert prompts_stored() == ["hopeless", "orphan"]
    world.eventually(lambda: (scratch / "notices").exists() and not driving.runners())
    (notice,) = world.eventually(lambda: (scratch / "notices").read_text().splitlines())
    assert all(words in notice for words in ("10 landed", "1 skipped", "4 repairs"))
    assert world.records("pcc-task", "wait", "--all") == []

    world.commit(ended["hopeless"]["path"], {"tests/test_hopeless.py": "# Mended\n"})
    again = by_name(world.run("pcc-task", "retry", "--all").stdout)

    assert {n: t["landing"] for n, t in again.items()} == {"hopeless": "landed", "orphan": "landed"}
    assert (repo / "shop/part_orphan.py").exists()
    assert prompts_stored() == []


def test_without_land_a_task_is_stacked_on_those_before_it(boxes, repo):
    plan = """
        - cat a b > both (name: both; after: idle, b)
        - echo a > a (name: a)
        - echo b > b (name: b)
        - test -f a (name: idle; after: a)
        - echo other > a (name: rival)
        - true (name: torn; after: a, rival)
        - echo make > .envrc (name: risky)
        - true (name: wary; after: risky)
        - false (name: broken)
        - echo late > late (name: late; after: broken)
    """
    ended = run_plan(plan, "--max-concurrent", "6", status=1)

    assert Path(ended["both"]["path"], "both").read_text() == "a\nb\n"
    assert (ended["both"]["after"], ended["both"]["files"]) == (["idle", "b"], 1)
    skipped = {name: task["reason"] for name, task in ended.items() if task["status"] == "skipped"}
    assert skipped == {
        "torn": "it comes after a and rival, whose results conflict. Land them first",
        "wary": "it comes after risky, which needs a look before anything is built on it",
        "late": "it comes after broken, which ended as failed",
    }
    world.run("pcc-merge", "land", "--no-test", "a", "b", "both", "rival", status=1)
    assert world.git(repo, "log", "--merges") == ""
    listed = {task["name"]: task["landing"] for task in world.records("pcc-task", "list")}
    assert (listed["both"], listed["rival"], listed["risky"]) == ("landed", "conflict", None)

    (late,) = world.records("pcc-task", "retry", "--force", "late")
    assert (late["status"], late["files"]) == ("succeeded", 1)


def test_after_a_crash_while_landing_nothing_is_done_twice(boxes, repo):
    plan = "- echo a >> log (name: a)\n- echo b >> log (name: b; after: a)\n"
    gate = 'test -e log && { grep -q b log || until [ -e "$HOME/go" ]; do sleep 0.1; done; }'
    run_plan(plan, "--land", "--test", gate, "--detach")

    def testing():
        found = world.records("pcc-sandbox", "list")
        return [box for box in found if "task" not in box["labels"] and box["state"] == "running"]

    world.eventually(testing, 120)
    driving.crash(children=True)
    assert (driving.row("a").stage, driving.row("b").status) == ("landing", "queued")
    waiting = driving.start_verb("wait", "--all")

    def opened():
        for box in testing():
            world.run("pcc-sandbox", "exec", "--shell", box["id"], "--", "touch ~/go", status=None)
        return waiting.poll() is not None

    world.eventually(opened, 180)
    assert [t["landing"] for t in by_name(waiting.stdout.read()).values()] == ["landed"] * 2
    assert (repo / "log").read_text() == "a\nb\n"


def test_no_repair_is_spent_while_the_target_is_red(boxes, repo):
    plan = json.dumps([{"name": "early", "prompt": "touch early"}])
    flags = ("--land", "--test", "test -f mended")
    (early,) = run_plan(plan, *flags, status=1).values()
    assert (early["landing"], early["repairs"]) == ("tests_failed", 0)

    world.commit(repo, {"mended": ""})
    assert world.records("pcc-task", "retry", "early")[0]["landing"] == "landed"


def test_a_task_that_mends_the_workspace_it_starts_from_lands_with_it(boxes, repo):
    (buggy,) = world.records("pcc-session", "create", "--name", "buggy")
    world.commit(buggy["path"], {"feature": "broken\n"})
    flags = ("--base", "buggy", "--land", "--test", "grep -q mended feature")

    task, _ = driving.run("sed -i s/broken/mended/ feature", *flags)

    assert (task["landing"], (repo / "feature").read_text()) == ("landed", "mended\n")


def test_on_a_protected_branch_a_task_gets_a_pull_request_and_is_repaired_in_a_box(boxes, repo):
    agent = 'brief=$(cat); case $brief in *"E wrong"*) echo right;; *) echo wrong;; esac > a'
    with Forge(repo) as forge:
        forge.protect("main")
        world.run("pcc", "config", "set", "land.via", "pr")
        before = world.git(repo, "rev-parse", "main")
        (task,) = run_plan("- Add a (name: a)", "--land", "--test=test -f a", agent=agent).values()
        (pull,) = forge.pulls
        assert task["landing"] == "pr_open" and pull["autoMergeRequest"]

        forge.check(pull, "test", "FAILURE", "E wrong")
        world.run("pcc-merge-watch", "poll", "--quiet")
        (repair,) = world.records("pcc-task", "repair", "a", "--land")
        assert (repair["landing"], repair["provider"]) == ("pr_open", "native")
        assert world.git(forge.remote, "show", f"{task['branch']}:a") == "right"

        forge.merge(pull, {"a": "right\n"})
        assert world.records("pcc-merge", "follow")[0]["reclaimed"]
        assert world.records("pcc-task", "list")[0]["landing"] == "landed"
        assert world.git(repo, "rev-parse", "main") == before
