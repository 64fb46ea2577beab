"""The real Claude Code, against a scripted model."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support import world
from support.model import Model, tool
from support.world import records, run

ALLOW = ("--permission-mode", "acceptEdits", "--allowedTools=Bash")


@pytest.fixture(autouse=True)
def claude_on_path(scratch):
    (scratch / "bin").mkdir()
    (scratch / "bin/claude").symlink_to(world.needs_npm("claude"))


def launch(model, *argv, status=0):
    done = subprocess.run(
        argv, env=model.environment(), stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def test_the_model_is_briefed_and_gets_a_message_once(repo, agents):
    agents.start(repo, "first")

    def after_a_message(_):
        run("pcc-session", "send", "--to", "second", "mind the schema", cwd=repo)
        assert records("pcc-session", "show", "second")[0]["activity"] == "working"
        return tool("Bash", command="true")

    with Model(after_a_message, tool("Bash", command="true")) as model:
        launch(model, "claude-parallel", "--name", "second", *ALLOW, "-p", "Go")
    assert f"in your own worktree {repo}-worktrees/second" in model.heard
    assert "- first (unknown)" in model.heard
    assert model.heard.count("> mind the schema") == 1
    assert not Path(os.environ["PCC_HOME"], "faults.jsonl").exists()


@pytest.mark.heavy
def test_resume_and_continue_reopen_the_conversation_in_its_own_checkout(repo, agents):
    agents.start(repo, "first")
    with Model("Noted.") as model:
        started = launch(
            model, "claude-parallel", "--name", "w", "--output-format=json", "-p", "Remember plums"
        )
        conversation = json.loads(started.stdout)["session_id"]
        for prompt, reopen in {
            "by continue": ("claude-parallel", "--continue"),
            "by id": ("claude-parallel", "--resume", conversation),
            "by name": ("pcc-session", "resume", "w", "--", "claude"),
        }.items():
            assert f"w goes on in {repo}-worktrees/w" in launch(model, *reopen, "-p", prompt).stderr
            assert "Remember plums" in model.heard
            assert prompt in model.heard

        agents.start(run("pcc-session", "restore", "w", "--field", "path").stdout.strip(), "w")
        refused = launch(model, "claude-parallel", "--resume", conversation, "-p", "x", status=125)
    assert "held by w" in refused.stderr
