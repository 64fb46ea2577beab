"""Stalls, rate limits and refused keys, with the real agents on scripted models."""

import json
import os
import sys
import time
from pathlib import Path

import pytest

from support import world
from task import driving

AGENTS = ["claude", *(pytest.param(name, marks=pytest.mark.heavy) for name in ("codex", "gemini"))]


def drive(agent, trouble):
    world.needs_npm(agent)
    offline = (world.needs("bwrap"), "--dev-bind", "/", "/", "--unshare-net")
    env = {
        "PATH": f"{world.NODE_COMMANDS}:{os.environ['PATH']}",
        "PYTHONPATH": str(world.ROOT / "tests"),
    }
    script = Path(__file__).with_name("drive_trouble.py")
    done = json.loads(world.run(*offline, sys.executable, script, agent, trouble, env=env).stdout)
    return world.checked_records(done["out"]), done


def check_resumed(ended, done):
    assert [task["status"] for task in ended] == ["succeeded"] * 2, done["err"]
    # A new conversation would have run the first step again.
    assert Path(ended[0]["path"], "made.txt").read_text() == "once\n"
    assert "You were interrupted" in done["heard"]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_rate_limit_pauses_the_batch_and_the_conversation_goes_on(boxes, repo, agent):
    ended, done = drive(agent, "limit")

    check_resumed(ended, done)
    assert "a rate limit. The batch waits" in done["err"]
    assert driving.row("one").waited > 4
    assert "Its box is paused meanwhile" in done["err"]
    assert "without `--history N`" in done["heard"]


def test_a_stalled_agent_is_resumed(boxes, repo):
    ended, done = drive("claude", "stall")

    check_resumed(ended, done)
    assert "so it is stopped and resumed (1 of 2)" in done["err"]


def test_a_refused_key_stops_the_batch_until_it_is_retried(boxes, repo):
    ended, done = drive("claude", "refused")

    assert {task["name"]: task["status"] for task in ended} == {"one": "failed", "two": "skipped"}
    assert all("refused" in task["reason"] for task in ended)
    assert [task["status"] for task in world.checked_records(done["again"])] == ["succeeded"] * 2


def scripted_claude(scratch, script):
    """Stand a script in for Claude Code, where only its lines of JSON matter."""
    init = json.dumps({"type": "system", "subtype": "init", "session_id": "talk"})
    world.write(scratch, {"bin/claude": f"#!/bin/sh\necho '{init}'\n{script}"})
    (scratch / "bin/claude").chmod(0o755)
    os.environ["ANTHROPIC_API_KEY"] = "dummy-key"


def test_stalls_are_bounded_and_a_running_tool_is_no_stall(boxes, repo, scratch):
    call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make"}}
    working = json.dumps({"type": "assistant", "message": {"content": [call]}})
    slow = f"echo '{working}'; sleep 4; exit"
    scripted_claude(scratch, f"if grep -q Slow; then {slow}; fi; echo . >> tries; sleep 600")
    env = {"PCC_TASK_STALL": "2", "PCC_TASK_STALL_RETRIES": "1"}

    ended = world.records("pcc-task", "run", "--task=Slow", "--task=Stuck", env=env, status=1)

    slow, stuck = sorted(ended, key=lambda task: task["name"])
    assert (slow["status"], stuck["reason"]) == (
        "succeeded",
        "it showed no progress for 2s, 2 times",
    )
    assert Path(stuck["path"], "tries").read_text() == ".\n.\n"


def test_an_agent_that_has_lost_its_conversation_gets_its_prompt_again(boxes, repo, scratch):
    spoke = json.dumps({"type": "assistant", "message": {"content": []}})
    first = f"cat > heard; echo '{spoke}'; sleep 600"
    later = 'case "$*" in *--resume*) exit 42 ;; esac; cat >> heard'
    scripted_claude(scratch, f"if [ -e heard ]; then {later}; else {first}; fi")

    (task,) = world.records("pcc-task", "run", "--task=One", env={"PCC_TASK_STALL": "2"})

    assert Path(task["path"], "heard").read_text() == "OneOne"


def test_a_long_wait_pauses_a_paid_box_outlives_the_runner_and_can_be_killed(boxes, repo, scratch):
    info = {"status": "rejected", "resetsAt": int(time.time()) + 7200}
    limit = json.dumps({"type": "rate_limit_event", "rate_limit_info": info})
    scripted_claude(scratch, f"echo half > work; echo '{limit}'; exit 1")
    os.environ["PCC_BUDGET_BOX_RATES"] = '{"native": 1}'
    world.run("pcc-task", "run", "--detach", "--task=One", "--timeout=10m")

    world.eventually(lambda: driving.row("one").box_paused_at)
    row = driving.row("one")
    assert row.paused_until == info["resetsAt"]
    assert world.records("pcc-sandbox", "show", row.box)[0]["state"] == "paused"
    clocks = (row.box_seconds, row.time_used)
    driving.crash()
    assert (driving.row("one").box_seconds, driving.row("one").time_used) == clocks

    (killed,) = world.records("pcc-task", "kill", "one")
    assert (killed["status"], killed["paused_until"]) == ("killed", None)
    assert Path(killed["path"], "work").read_text() == "half\n"
