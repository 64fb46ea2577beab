import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from support import world
from task import driving
from task.driving import GATE

pytestmark = pytest.mark.usefixtures("boxes", "repo")

WRITE = 'read -r name; echo "$name" >> "$name.txt"'


@pytest.mark.heavy
def test_twenty_tasks_at_once_all_land_through_one_pipeline(repo):
    names = [f"t{number}" for number in range(20)]
    pipeline = 'pcc-task run --max-concurrent 20 --command "$0" - | pcc-merge land --test true -'
    done = world.run("bash", "-o", "pipefail", "-c", pipeline, WRITE, stdin="\n".join(names))

    landings = [r for r in world.checked_records(done.stdout) if r["type"] == "landing"]
    assert sorted((r["name"], r["status"]) for r in landings) == [
        (n, "landed") for n in sorted(names)
    ]
    assert all((repo / f"{name}.txt").read_text() == f"{name}\n" for name in names)
    rows = driving.rows()
    assert len({task.box for task in rows}) == 20
    assert max(task.started_at for task in rows) < min(task.ended_at for task in rows)
    assert "20 tasks: 20 succeeded." in done.stderr


def test_after_a_crash_wait_all_finishes_the_batch_and_repeats_nothing(repo):
    agent = f'{WRITE}; [ "$name" != b ] || {{ {GATE}; }}'
    listed = ("--task", "a", "--task", "b", "--task", "c")
    token = {"TOKEN": "dummy-token"}
    flags = ("--max-concurrent", "1", "--secret", "TOKEN", "--command", agent)
    child = driving.start(*listed, *flags, env=os.environ | token)
    first = json.loads(child.stdout.readline())
    running = driving.until_waiting("b")
    assert (first["name"], driving.row("c").status) == ("a", "queued")
    child.kill()
    child.communicate()
    driving.crash(children=True)
    driving.open_gate(running)

    # A shell without the secret can finish b, and must leave c for one that has it.
    without = world.run("pcc-task", "wait", "--all", status=2)
    assert "needs TOKEN" in without.stderr
    rest = world.checked_records(without.stdout) + world.records(
        "pcc-task", "wait", "--all", env=token
    )
    assert [(task["name"], task["status"]) for task in rest] == [
        ("b", "succeeded"),
        ("c", "succeeded"),
    ]
    for name in "abc":
        assert world.git(repo, "show", f"{name}:{name}.txt") == name
    assert len(world.records("pcc-sandbox", "list", "--all")) == 3


def test_fail_fast_stops_the_rest_under_a_live_table():
    agent = f"{WRITE}; {GATE}; exit 7"
    listed = ("--task", "a", "--task", "b", "--task", "c")
    ours, theirs = pty.openpty()
    argv = ["pcc-task", "run", *listed, "--max-concurrent", "2", "--fail-fast", "--command", agent]
    child = subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=theirs, text=True)
    os.close(theirs)
    screen = b""
    while screen.rpartition(b"NAME")[2].count(b"waiting") < 2:
        screen += os.read(ours, 1 << 16)
    driving.open_gate(driving.row("a"))
    with suppress(OSError):
        while more := os.read(ours, 1 << 16):
            screen += more
    os.close(ours)

    ended = {task["name"]: task for task in world.checked_records(child.communicate()[0])}
    assert [ended[name]["status"] for name in "abc"] == ["failed", "killed", "killed"]
    assert ended["b"]["commit"]
    assert ended["c"]["box"] is None
    assert child.returncode == 1
    assert b"2 running, 1 queued, 0 ended" in screen


def test_an_empty_list_runs_nothing():
    assert world.run("pcc-task", "run", "--dry-run", "-").stdout == ""
    assert not driving.rows()
