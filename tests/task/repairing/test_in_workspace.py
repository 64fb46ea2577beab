"""Repairs by a command, in the workspace itself."""

import json
import os
import shlex
import subprocess

from support import warm, world
from task import driving
from task.repairing import shop
from task.repairing.shop import repair, writing


def test_a_conflict_is_repaired_in_a_pipeline_restored_and_then_landed(repo, scratch):
    path = shop.in_conflict(repo)
    before = shop.state_of(path)
    agent = (
        f'cat >{scratch}/brief; cp shop.py {scratch}/given; echo "$PCC_REPAIR" >{scratch}/cause; '
        f"mkdir __pycache__; touch __pycache__/x; {writing(shop.BOTH)}; echo Kept both."
    )
    (task,) = repair("-", "--command", agent, stdin=shop.land("--all"))

    brief = (scratch / "brief").read_text()
    for part in ("Charge for service", "Add the tax", "<<<<<<< main", "[item] + 1", shop.TEST):
        assert part in brief
    assert ">>>>>>> service" in (scratch / "given").read_text()
    assert (scratch / "cause").read_text() == "conflict\n"
    assert (task["name"], task["status"], task["path"]) == ("service", "succeeded", str(path))
    assert world.git(path, "log", "--format=%s", "main..service") == "Charge for service"
    assert world.git(path, "diff", "--name-only", "main", "service") == "shop.py"

    (stored,) = repair("--list")
    assert (stored["status"], stored["how"]) == ("repaired", "workspace")
    assert (stored["files"], stored["summary"]) == (["shop.py"], "Kept both.")
    assert "+    return PRICES[item] * 2 + 1" in world.run(*shlex.split(stored["diff"])).stdout

    (path / "later.txt").write_text("Written after the repair.\n")
    said = world.run(*shlex.split(stored["restore"])).stderr
    world.run("rm", "-r", path / "__pycache__")
    assert shop.state_of(path) == before
    kept = next(word for word in said.split() if word.startswith("refs/")).rstrip(".")
    assert world.git(repo, "show", f"{kept}:later.txt") == "Written after the repair."

    (again,) = repair("--all", "--command", writing(shop.BOTH))
    world.run("pcc-merge", "land", "--test", shop.TEST, "-", stdin=json.dumps(again))
    assert (repo / "shop.py").read_text() == shop.BOTH


def test_red_tests_get_a_second_try_and_one_that_changes_nothing_is_the_last(repo, scratch):
    world.commit(repo, shop.FILES)
    path = shop.workspace("typo", {"shop.py": shop.BROKEN})
    shop.land("typo")
    before = shop.state_of(path)

    (task,) = repair("typo", "--land", "--command", f"echo >>{scratch}/runs", status=1)
    assert (task["status"], task["reason"]) == ("failed", "the agent changed nothing")
    assert (scratch / "runs").read_text() == "\n"
    assert shop.state_of(path) == before

    still_wrong = shop.BROKEN.replace("itme", "itam")
    agent = f"if grep -q itam; then {writing(shop.SERVED)}; else {writing(still_wrong)}; fi"
    (task,) = repair("typo", "--land", "--command", agent)
    assert task["landing"] == "landed"
    assert (repo / "shop.py").read_text() == shop.SERVED
    assert [r["status"] for r in repair("--list", "typo")] == ["unchanged", "repaired", "repaired"]
    assert [r["failed_again"] for r in repair("--list", "typo")] == [False, True, False]
    assert world.records("pcc", "summary")[0]["repaired"] == 1


def test_a_repair_that_cheats_is_held_and_one_that_fails_leaves_no_trace(repo):
    path = shop.in_conflict(repo)
    before, main = shop.state_of(path), world.git(repo, "rev-parse", "main")
    for agent, reason in (
        ("echo x >>shop.py; git commit -qam Half", "left conflict markers in shop.py"),
        (f"{writing(shop.BOTH)}; echo Broke; exit 7", "exited with status 7: Broke"),
        ("git switch -q service; git merge main; exit 1", "exited with status 1"),
        (writing(shop.TAXED), "leaves nothing of the workspace's own change"),
    ):
        (task,) = repair("service", "--command", agent, status=1)
        assert reason in task["reason"]
        assert shop.state_of(path) == before
    assert "leaves nothing" in driving.hold("service")
    repair("--restore", "service")

    cheat = f"{writing(shop.BOTH)}; sed -i.old '/test_menu/,$d' test_shop.py; rm *.old"
    (task,) = repair("service", "--land", "--command", cheat, status=1)
    assert task["reason"] == "its repair deletes the test test_menu"
    assert "deletes the test test_menu" in json.loads(shop.land("service"))["reason"]
    assert repair("service", "--command", "false", status=1)[0]["status"] == "skipped"
    assert world.git(repo, "rev-parse", "main") == main

    shop.land("service", "--accept", status=0)
    assert (repo / "shop.py").read_text() == shop.BOTH


def test_repairs_that_share_a_file_go_one_at_a_time_each_on_the_newest_target(repo, scratch):
    world.commit(repo, shop.FILES | {"names": "none\n", "other": "none\n"})
    for name, file in (("ann", "names"), ("bob", "names"), ("cy", "other")):
        shop.workspace(name, {file: f"{name}\n"})
    world.commit(repo, {"names": "zed\n", "other": "zed\n"})
    # The first to have `names` waits for cy, which can only come if it runs side by side.
    agent = f"""
        file=$(grep -l '^<<<' names other)
        [ $file = names ] || touch {scratch}/cy
        until [ -e {scratch}/cy ]; do sleep 0.05; done
        words=$(grep -v '^[<|=>]\\|none' $file); echo $words >$file
    """
    land = f"pcc-merge land --test {shlex.quote(shop.TEST)}"
    pipeline = f'{land} --all | pcc-task repair - --command "$1" --timeout 1m | {land} -'
    landings = world.records("sh", "-c", pipeline, "sh", agent)

    assert [landing["status"] for landing in landings] == ["landed"] * 3
    assert sorted((repo / "names").read_text().split()) == ["ann", "bob", "zed"]
    assert len(repair("--list")) == 3


def test_several_commits_are_kept_and_a_conflict_that_has_gone_needs_no_agent(repo):
    path = shop.in_conflict(repo)
    world.commit(path, {"notes": "Service is 1.\n"}, "Explain the charge")
    (task,) = repair("service", "--command", "false", status=1)
    assert "Run `pcc land service` first" in task["reason"]
    shop.land("service")
    repair("service", "--command", writing(shop.BOTH))
    subjects = world.git(path, "log", "--format=%s", "--no-merges", "main..HEAD").splitlines()
    assert subjects == ["Explain the charge", "Charge for service"]

    repair("--restore", "service")
    world.git(repo, "revert", "--no-edit", "HEAD")
    (task,) = repair("service", "--land", "--command", "false")
    assert (task["landing"], task["exit_code"]) == ("landed", None)
    assert (repo / "shop.py").read_text() == shop.SERVED


def test_limits_of_money_and_time_stop_a_repair(repo, scratch):
    path = shop.in_conflict(repo)
    before = shop.state_of(path)
    spender = f"""{writing(shop.BOTH)}; echo '{{"total_cost_usd": 3}}'; exec sleep 600"""

    (task,) = repair("service", "--command", spender, "--budget", "2", status=1)
    assert (task["status"], task["cost_usd"]) == ("over_budget", 3)
    for limit in ("PCC_BUDGET_DAILY", "PCC_BUDGET_PER_TASK"):
        (task,) = repair("service", "--command", f"touch {scratch}/ran", env={limit: "3"}, status=1)
        assert task["status"] == "over_budget"
    assert not (scratch / "ran").exists()
    (task,) = repair("service", "--command", "sleep 600", "--timeout", "0.1s", status=1)
    assert task["status"] == "timeout"
    assert (shop.state_of(path), driving.hold("service")) == (before, None)
    assert "running" not in [stored["status"] for stored in repair("--list")]


def test_a_live_agent_is_told_once_and_nothing_is_run(repo, scratch, agents):
    path = shop.in_conflict(repo)
    session = agents.start(path, "service", "--here")
    before = shop.state_of(path)
    for _ in range(2):
        (task,) = repair("service", "--command", f"touch {scratch}/ran")
        assert (task["status"], task["branch"]) == ("skipped", None)

    inbox = world.records("pcc-session", "inbox", "--session", session["id"])
    (brief,) = [event["text"] for event in inbox if event["kind"] == "message"]
    assert "<<<<<<< main" in brief
    assert "git rebase main" in brief
    assert not (scratch / "ran").exists()
    assert shop.state_of(path) == before


def test_none_is_spent_while_the_target_is_red(repo, scratch):
    shop.in_conflict(repo)
    world.commit(repo, {"test_shop.py": shop.TESTS + "\nassert False\n"})
    shop.workspace("notes", {"notes": "Harmless.\n"})
    shop.land("notes")

    tasks = repair("--all", "--command", f"touch {scratch}/ran", status=1)
    assert [task["status"] for task in tasks] == ["skipped"] * 2
    assert all("main fails its tests by itself" in task["reason"] for task in tasks)
    assert not (scratch / "ran").exists()


def test_a_finding_is_repaired_and_is_in_no_commit_that_lands(repo, scratch):
    world.commit(repo, shop.FILES)
    shop.workspace("notes", {"notes.txt": "<<<<<<< HEAD\nTea\n=======\nCake\n>>>>>>> other\n"})
    assert json.loads(shop.land("notes"))["findings"]

    repair("notes", "--land", "--command", f"cat >{scratch}/brief; echo Tea >notes.txt")
    assert "## What was found\n\n- notes.txt" in (scratch / "brief").read_text()
    assert "<<<<<<<" not in world.git(repo, "log", "-p", "main")


def test_an_interruption_puts_the_workspace_back(repo, scratch):
    path = shop.in_conflict(repo)
    before = shop.state_of(path)
    agent = f"{writing(shop.BOTH)}; touch {scratch}/began; exec sleep 600"
    argv, pipe = ["pcc-task", "repair", "-", "--command", agent], subprocess.PIPE
    env = os.environ | warm.COLD
    with subprocess.Popen(argv, stdin=pipe, stdout=pipe, env=env, text=True) as command:
        print("service", file=command.stdin, flush=True)
        world.eventually((scratch / "began").exists)
        assert "being repaired" in json.loads(shop.land("service"))["reason"]
        command.terminate()
        assert json.loads(command.stdout.read())["status"] == "killed"
        assert command.wait() == 130
    assert (shop.state_of(path), driving.hold("service")) == (before, None)
    repair("service", "--land", "--command", writing(shop.BOTH))
