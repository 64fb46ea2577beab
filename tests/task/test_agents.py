"""The real agents, in real boxes, against scripted models."""

import json
import os
import sys
from pathlib import Path

import pytest

from pcc_task import agents
from support import world

PROMPT = "Make \"it\" $(touch pwned) `id`\nand 'more' \\ here"


def drive(agent, *flags):
    """On a network with only loopback, so that nothing can reach a real service."""
    world.needs_npm(agent)
    offline = (world.needs("bwrap"), "--dev-bind", "/", "/", "--unshare-net")
    env = {
        "PATH": f"{world.NODE_COMMANDS}:{os.environ['PATH']}",
        "PYTHONPATH": str(world.ROOT / "tests"),
    }
    script = Path(__file__).with_name("drive_agent.py")
    done = json.loads(
        world.run(*offline, sys.executable, script, agent, PROMPT, *flags, env=env).stdout
    )
    return world.checked_records(done["out"])[0], done


@pytest.mark.parametrize(
    ("agent", "flags", "key", "cost"),
    [
        ("claude", ("--model", "claude-haiku-4-5"), "ANTHROPIC_API_KEY", 0.0003),
        pytest.param("codex", (), "CODEX_API_KEY", 0.0071, marks=pytest.mark.heavy),
        pytest.param(
            "gemini",
            ("--model", "gemini-2.5-flash"),
            "GEMINI_API_KEY",
            0.0014,
            marks=pytest.mark.heavy,
        ),
    ],
)
def test_a_real_agent_does_a_task_and_the_result_lands(boxes, repo, agent, flags, key, cost):
    task, done = drive(agent, *flags)

    assert done["status"] == 0, done["err"]
    assert json.dumps(PROMPT)[1:-1] in done["heard"]
    assert (task["summary"], task["agent_cost_usd"]) == ("All done with ***.", cost)
    assert "echo made > made.txt" in done["err"]
    assert '"type"' not in done["err"]

    own_commit = world.git(repo, "log", "-1", "--format=%s by %an", f"{task['commit']}^")
    assert own_commit == "Make it by Test Person"

    (landing,) = world.records(
        "pcc-merge", "land", "--test", "test -f made.txt", "-", stdin=done["out"]
    )
    assert landing["status"] == "landed"
    assert (repo / "made.txt").read_text() == "made\n"
    assert (repo / "user.txt").read_text() != "0\n"
    assert set((repo / "keys.txt").read_text().split()) <= {key}


@pytest.mark.heavy
def test_claude_under_srt_reaches_its_model_and_stops_at_its_budget(boxes, repo):
    world.needs_npm("srt")
    os.environ["PCC_NATIVE_ISOLATION"] = "srt"
    task, done = drive("claude", "--budget", "0.0001")

    assert task["status"] == "over_budget", done["err"]
    assert "(srt)" in done["err"]
    assert task["flagged"] == []


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "command"])
@pytest.mark.parametrize(
    "line",
    [
        "plain \x1b[31mtext",
        '{"type": "assistant", "message": 3}',
        '{"type": "result", "total_cost_usd": -5, "status": "success"}',
        '{"type": "result", "total_cost_usd": NaN, "status": "success"}',
        '{"type": "turn.completed", "usage": {"input_tokens": "many"}}',
        "{" + '"a":{' * 5000,
    ],
    ids=range(6),
)
def test_no_line_from_a_box_breaks_an_adapter_or_earns_money(name, line):
    agent, report = agents.named(name), agents.Report()

    assert all("\x1b" not in text for text in agents.progress(agent, line, report))
    assert report.cost(agent.prices("")) == 0
