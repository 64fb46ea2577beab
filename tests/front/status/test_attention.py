"""What needs a person, in `status` and `summary`, after real tasks, landings and repairs."""

import json
import os
import shlex
import subprocess

from front.terminal import Terminal
from pcc_common.overview import attention, period
from pcc_common.system import clock
from pcc_front.status import summary_view
from support import world
from task import driving
from task.conftest import boxes as boxes
from task.repairing import shop


def needs():
    found = world.records("pcc", "status")
    kinds = [record["type"] == "attention" for record in found]
    assert kinds == sorted(kinds, reverse=True), "they come first"
    return {(r["name"], r["kind"]): r for r in found if r["type"] == "attention"}


def state_of(name):
    table = world.run("pcc", "--table").stdout.partition("  NAME ")[2]
    return next(line for line in table.splitlines() if line.startswith(f"  {name} "))


def test_a_night_is_explained_and_each_next_step_helps(boxes, repo):
    world.commit(repo, shop.FILES)
    world.run("pcc", "config", "set", "land.test", "! grep assert.1 test_shop.py")
    agent = f'[ -z "$PCC_REPAIR" ] && {shop.writing(shop.SERVED)} || {shop.writing(shop.BOTH)}'
    driving.run(agent, "--name", "service", "--keep-prompt", prompt="Charge for service")
    plan = [
        {"name": "crashed", "prompt": "A"},
        {"name": "later", "prompt": "B", "after": ["crashed"]},
    ]
    world.run("pcc", "run", "--command=exit 3", "--task-file=-", stdin=json.dumps(plan), status=1)
    driving.run("echo make >.envrc", "--name", "risky")
    shop.workspace("tax", {"shop.py": shop.TAXED}, "Add the tax")
    broken = shop.workspace("broken", {"test_shop.py": shop.TESTS + "\nassert 1 == 2\n"})
    shop.workspace("mistake", {"notes": ""})
    world.run("pcc", "land", "tax", "service", "broken", "risky", "mistake", status=1)
    world.run("pcc", "undo")

    found = needs()
    assert list(found) == [
        ("service", "landing_failed"),
        ("broken", "landing_failed"),
        ("risky", "held"),
        ("crashed", "task_failed"),
        ("later", "task_skipped"),
    ]
    failure = found["broken", "landing_failed"]
    assert ("assert 1 == 2" in failure["output"], failure["path"]) == (True, str(broken))
    assert "shop.py" in found["service", "landing_failed"]["reason"]
    assert "✗ conflict" in state_of("service")
    for key in (("risky", "held"), ("crashed", "task_failed"), ("service", "landing_failed")):
        world.run(*shlex.split(found[key]["next"]))
    assert (repo / "shop.py").read_text() == shop.BOTH
    world.commit(broken, shop.FILES)
    assert list(needs()) == list(found)[2:]

    totals, *others = world.records("pcc", "summary")
    assert [totals[key] for key in ("landed", "repaired", "needs_you", "tasks")] == [2, 1, 3, 4]
    assert [r["name"] for r in others if r["type"] == "landing"] == ["tax", "service"]
    with Terminal("pcc", "summary", env={"NO_COLOR": "1"}) as terminal:
        shown = terminal.rest()
    for text in (
        "Add the tax",
        "a conflict, mended by command in a box: shop.py",
        "$ pcc diff risky",
    ):
        assert text in shown
    diff = next(r["diff"] for r in others if r["type"] == "repair")
    assert f"$ {diff}" in shown
    assert "1 landed" in shown.splitlines()[1]
    assert "* 2 + 1" in world.run("sh", "-c", diff).stdout
    again = world.run("pcc", "sandbox-kill", "--session-id", "crashed", "--table")
    assert again.stdout + again.stderr == "pcc-task: crashed has already ended: failed.\n"


def test_a_landing_shows_while_it_runs_and_a_failing_target_is_said_once(boxes, repo, scratch):
    for name in ("a", "b"):
        shop.workspace(name, {name: ""})
    test = f"touch {scratch}/began; until [ -e {scratch}/go ]; do sleep 0.1; done; test -e cure"
    argv = ["pcc", "land", "a", "b", "--test", test]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL) as landing:
        try:
            world.eventually((scratch / "began").exists)
            assert "● being landed" in state_of("a")
        finally:
            (scratch / "go").touch()
    assert landing.returncode == 1

    (red,) = needs().values()
    assert (red["name"], red["kind"]) == ("main", "target_failing")
    assert red["reason"].endswith("Waiting for it: a, b.")
    cure = [*shlex.split(red["next"]), "--test=test -e cure", "--command", "touch cure"]
    assert world.records(*cure)[0]["landing"] == "landed"
    assert [item["next"] for item in needs().values()] == ["pcc land a", "pcc land b"]


def conflict(path, one, other, resolvable=False):
    known = {"type": "merge_conflict", "seen_at": clock.stamp(0), "symbols": []}
    return known | {
        "path": path,
        "between": [one, other],
        "resolvable": resolvable,
        "with_target": False,
    }


def test_a_file_is_one_decision_however_many_change_it():
    records = [conflict("a.py", f"w{n}", f"w{m}") for n in range(30) for m in range(n)]
    records += [conflict("a.py", "w1", "x", True), conflict("b.py", "w1", "w2", True)]
    (item,) = attention.of("/repo", records)
    assert (item["file"], len(item["between"])) == ("a.py", 30)
    assert attention.settled_files(records) == {"b.py"}


def test_an_agent_that_waits_in_a_session_or_in_a_box_is_listed(boxes, repo, agents):
    agents.start(repo, "desk")
    world.run("pcc", "session", "activity", "needs_you", "--session", "desk")
    (box,) = world.records("pcc", "sandbox", "create", "--name", "web")
    with subprocess.Popen(["pcc-sandbox", "takeover", "web", "--reason", "Sign in"]) as asking:
        try:
            world.eventually(lambda: world.records("pcc", "sandbox", "takeovers"))
            assert list(found := needs()) == [("desk", "agent_waiting"), ("web", "takeover")]
            assert found["web", "takeover"]["next"] == f"pcc sandbox shell {box['id']}"
        finally:
            asking.terminate()


def test_the_summary_of_a_large_night_fits_a_screen_and_says_what_it_leaves_out(repo, monkeypatch):
    monkeypatch.setattr("pcc_common.terminal.layout.room", lambda: 80)
    at, head = clock.stamp(os.stat(repo).st_mtime), world.git(repo, "rev-parse", "HEAD")
    landing = {"type": "landing", "status": "landed", "at": at, "commit": head, "flaky": False}
    landing |= {"test": "true", "guesses": [{"path": "a.py", "line": 3}]}
    task = {"type": "task", "started_at": at, "ended_at": at, "duration_seconds": 600}
    task |= {"cost_usd": 0.25, "status": "skipped", "reason": "it comes after x " * 20}
    task |= dict.fromkeys(["path", "repair_of", "title", "workspace_id"])
    history = [landing | {"name": f"work-{n}", "workspace_id": n} for n in range(200)]
    history.append(history[0] | {"at": clock.stamp(0)})
    tasks = [task | {"id": n, "name": f"task-{n}"} for n in range(50)]
    failed = [one | {"status": "failed", "summary": None} for one in tasks]

    lines = summary_view.draw(period.of(str(repo), tasks, history, 1), 86400, 22).split("\n")

    assert len(lines) <= 22
    assert max(map(len, lines[1:])) <= 80
    assert lines[0].endswith("200 landed, 50 need you")
    assert lines[1] == "50 tasks in 10m, $12.50: 50 skipped"
    for text in ("a.py:3 (work-0)", "$ pcc task retry --all", "47 more, with the same next step"):
        assert text in "\n".join(lines), json.dumps(lines, indent=1)
    lines = summary_view.draw(period.of(str(repo), failed, history, 1), 86400, 22).split("\n")
    assert (len(lines) <= 22, lines[-1]) == (True, "  … and more: pcc status")
