"""The real agents under a supervisor, against scripted models.

test_supervisor.py has Claude Code without a bridge.
"""

import sys
from pathlib import Path

import pytest

from support import world


@pytest.mark.parametrize(
    "words",
    ["claude --bridge", "codex", "codex --model=gpt-5 --bridge", "gemini --model=gemini-2.5-flash"],
)
@pytest.mark.heavy
def test_a_real_agent_is_resumed_with_the_report_and_never_replaced(repo, words):
    agent, *flags = words.split()
    world.needs_npm(agent)
    offline = (world.needs("bwrap"), "--dev-bind", "/", "/", "--unshare-net")
    script = Path(__file__).with_name("resuming.py")
    # Gemini CLI would start twice for each turn, only to give itself a larger heap.
    env = {"PYTHONPATH": str(world.ROOT / "tests"), "GEMINI_CLI_NO_RELAUNCH": "true"}
    world.run(*offline, sys.executable, "-P", script, agent, *flags, env=env)
