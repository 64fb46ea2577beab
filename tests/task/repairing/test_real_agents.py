"""Repairs by the real agents, against scripted models."""

import json
import os
import sys
from pathlib import Path

import pytest

from support import world
from task.repairing import shop

AGENTS = ["claude", *(pytest.param(name, marks=pytest.mark.heavy) for name in ("codex", "gemini"))]


def repaired_by(agent, how, repo):
    """Return what the model heard last. The network has only loopback."""
    world.needs_npm(agent)
    offline = (world.needs("bwrap"), "--dev-bind", "/", "/", "--unshare-net")
    env = {
        "PATH": f"{world.NODE_COMMANDS}:{os.environ['PATH']}",
        "PYTHONPATH": str(world.ROOT / "tests"),
    }
    script = Path(__file__).with_name("drive_repair.py")
    done = json.loads(world.run(*offline, sys.executable, script, agent, how, env=env).stdout)

    assert [task["landing"] for task in world.checked_records(done["out"])] == ["landed"], done
    assert (repo / "shop.py").read_text() == shop.BOTH
    (stored,) = shop.repair("--list")
    assert (stored["agent"], stored["how"]) == (agent, how)
    assert stored["summary"] == "Kept the tax and the service."
    assert stored["cost_usd"] > 0
    assert "Make each item cost one coin more." in done["heard"]
    assert ">>>>>>> service" in done["heard"]
    return done["heard"]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_task_is_repaired_in_a_box(boxes, repo, agent):
    repaired_by(agent, "box", repo)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_parked_session_goes_on_with_its_conversation_and_its_checks(repo, agent):
    assert "I remember the coin." in repaired_by(agent, "workspace", repo)
    assert not (Path.home() / "escaped").exists()
