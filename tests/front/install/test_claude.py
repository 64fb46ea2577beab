"""The real Claude Code, against the scripted model."""

import json
import re
import subprocess
import threading
from pathlib import Path

import pytest

from support import world
from support.model import Model, tool


@pytest.fixture(autouse=True)
def claude(scratch):
    (scratch / "bin").mkdir()
    (scratch / "bin/claude").symlink_to(world.needs_npm("claude"))


def start(model, line):
    """Type LINE into a new interactive shell."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    argv = ["bash", "-ic", line]
    return subprocess.Popen(argv, env=model.environment(), start_new_session=True, **options)


def finish(process):
    said = process.communicate(timeout=120)[0].decode()
    assert process.returncode == 0, said


def test_two_agents_started_by_the_alias_write_one_name_in_two_checkouts(repo):
    world.run("parallel-cc", "install", "--alias")
    both_running = threading.Barrier(2, timeout=120)

    def writes(text):
        def step(_):
            both_running.wait()
            return tool("Write", file_path="answer.txt", content=text)

        return step

    with Model(writes("one")) as one, Model(writes("two")) as two:
        line = "claude -p go --permission-mode acceptEdits"
        for process in [start(one, line), start(two, line)]:
            finish(process)

    [workspace] = world.records("pcc-session", "workspaces")
    written = [Path(top, "answer.txt").read_text() for top in (repo, workspace["path"])]
    assert sorted(written) == ["one", "two"]
    assert workspace["state"] == "parked"


@pytest.mark.parametrize(
    ("installed", "line"),
    [("--alias", "claude"), ("--all", "claude"), ("--all", "command claude")],
)
def test_each_hook_fires_once_and_each_tool_is_offered_once(repo, agents, installed, line):
    world.run("parallel-cc", "install", installed)
    if installed == "--all":
        world.run("parallel-cc", "install", "--hooks", "--local")
    agents.start(repo, "neighbour")

    def until_connected(request):
        return "done" if "__claim_files" in json.dumps(request) else tool("Bash", command="sleep 1")

    with Model(*[until_connected] * 60) as model:
        finish(start(model, f"{line} -p go --allowedTools Bash"))

    assert model.heard.count("SessionStart") == 1
    assert "neighbour" in model.heard
    assert len(world.records("pcc-session", "list", "--all")) == 2
    offered = set(re.findall(r"mcp__([\w-]+)__claim_files", json.dumps(model.requests[-1])))
    assert offered == {"parallel-cc" if installed == "--all" else "plugin_pcc_parallel-cc"}
    assert ("plugin:pcc:" in model.heard) == (installed == "--alias")


def test_the_plugin_is_valid():
    with Model() as model:
        finish(start(model, f"claude plugin validate '{world.ROOT}/hooks'"))
