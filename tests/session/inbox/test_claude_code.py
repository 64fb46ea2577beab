"""What the real Claude Code does beyond one agent in one checkout, against a scripted model."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support import world
from support.model import Failure, tool
from support.real_agents import Claude
from support.world import records, run

COMMIT = "echo made > {0}.txt && git add {0}.txt && git commit -qm {0}"


def is_helper(request):
    return "HELP ME" in json.dumps(request["messages"][0])


def status(name):
    return records("pcc-session", "show", name)[0]["shown_status"]


@pytest.fixture
def set_up():
    os.environ["PCC_WORKTREE_POST_CREATE"] = command = 'touch "$HOME/set-up-$PCC_WORKSPACE"'
    return {"PCC_WORKTREE_POST_CREATE": command}


def test_its_own_worktrees_are_set_up_seen_and_landed(repo, scratch, set_up):
    with Claude(scratch, Claude.shell(COMMIT.format("own"))) as claude:
        claude.run("pcc-session", "run", "--", *claude.prompted("Go"), "-w", "own", env=set_up)

    seen = []

    def look(_):
        seen.extend(records("pcc-session", "list"))
        return tool("ExitWorktree", action="keep")

    def after_leaving(_):
        seen.append(records("pcc-session", "list", "--all")[-1])
        return "done"

    script = (tool("EnterWorktree", name="idea"), Claude.shell(COMMIT.format("idea")), look)
    with Claude(scratch, *script, after_leaving) as claude:
        launch = ("pcc-session", "run", "--name=lead", "--", *claude.prompted("Go"))
        claude.run(*launch, "--allowedTools=EnterWorktree,ExitWorktree", env=set_up)
    assert "which will land on main" in claude.model.heard
    states = [(session["name"], session["status"]) for session in seen]
    assert states == [("lead", "working"), ("idea", "working"), ("idea", "ended")]

    assert [w["name"] for w in records("pcc-session", "workspaces")] == ["own", "idea"]
    assert {path.name for path in Path.home().glob("set-up-*")} == {"set-up-own", "set-up-idea"}
    run("pcc-merge", "land", "--no-test", "own", "idea")
    assert (repo / "own.txt").exists() and (repo / "idea.txt").exists()
    assert records("pcc-session", "workspaces") == []
    assert records("pcc-session", "workspaces", "--found") == []
    assert not world.git(repo, "status", "--short")
    assert world.git(repo / ".claude/worktrees/own", "branch", "--show-current") == "worktree-own"


def test_an_isolated_subagent_is_work_in_a_workspace_until_it_ends(repo, scratch):
    seen = []

    def first(request):
        if not is_helper(request):
            more = {"isolation": "worktree", "run_in_background": True}
            return tool("Agent", description="Help", prompt="HELP ME", **more)
        flag = Path(os.environ["PCC_HOME"], "run", records("pcc-session", "show", "lead")[0]["id"])
        world.eventually((flag / "subagents").exists)  # The lead's turn has ended.
        seen.extend([status("lead"), *records("pcc-session", "workspaces")])
        return Claude.shell(work)

    for work, left in (("true", 0), (COMMIT.format("help"), 1)):  # noqa: B007
        seen.clear()
        with Claude(scratch, first) as claude:
            launch = ("pcc-session", "run", "--name=lead", "--", *claude.prompted("Go"))
            claude.run(*launch, "--allowedTools=Agent")
        assert (seen[0], seen[1]["state"]) == ("working", "active")
        assert len(records("pcc-session", "workspaces")) == left
    run("pcc-merge", "land", "--no-test", seen[1]["name"])
    assert (repo / "help.txt").exists()


def test_the_users_own_worktree_hook_wins(repo, scratch):
    theirs = scratch / "theirs"
    hook = {"type": "command", "command": f"git worktree add -q {theirs} && echo {theirs}"}
    settings = {"hooks": {"WorktreeCreate": [{"hooks": [hook]}]}}
    world.write(Path.home(), {".claude/settings.json": json.dumps(settings)})
    with Claude(scratch) as claude:
        claude.run("claude-parallel", "-w", "own", "-p", "Go")
    assert records("pcc-session", "list", "--all")[0]["path"] == str(theirs)
    assert records("pcc-session", "workspaces", "--all") == []


def test_a_refused_request_needs_you(repo, scratch):
    error = {"type": "invalid_request_error", "message": "Your credit balance is too low."}
    with Claude(scratch, Failure(400, error)) as claude:
        claude.run("claude-parallel", "--name", "poor", "-p", "Go", status=1)
    assert records("pcc-session", "show", "poor")[0]["activity"] == "needs you"
    (called,) = records("pcc-session", "events", "--kind", "needs_you")
    assert called["text"] == "poor needs you: Credit balance is too low"


@pytest.mark.heavy
def test_in_its_own_sandbox_it_is_sent_to_the_mcp_tools(repo, scratch):
    world.needs("bwrap"), world.needs("socat")
    settings = {"sandbox": {"enabled": True, "enableWeakerNestedSandbox": True}}
    world.write(Path.home(), {".claude/settings.json": json.dumps(settings)})
    claimed = []

    def look(_):
        claimed.extend(records("pcc-claim", "list"))
        return "done"

    script = (Claude.shell("pcc-claim add a.py"), Claude.mcp("claim_files", files=["b.py"]), look)
    with Claude(scratch, *script) as claude:
        claude.run("pcc-session", "run", "--", *claude.prompted("Go"), env={"PYTHONPATH": ""})
    assert "use pcc's MCP tools, which run outside it: claim_files" in claude.model.heard
    assert [claim["path"] for claim in claimed if not claim["automatic"]] == ["b.py"]


@pytest.mark.heavy
def test_a_team_in_tmux_panes_is_one_session(repo, scratch):
    trusted = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"]},
        "projects": {str(repo): {"hasTrustDialogAccepted": True}},
    }
    world.write(Path.home(), {".claude.json": json.dumps(trusted)})
    seen = []

    def first(request):
        if not is_helper(request):
            return tool("Agent", description="Help", prompt="HELP ME", name="mate", team_name="t")
        (lead,) = records("pcc-session", "list")
        own = Path(os.environ["PCC_HOME"], "run", lead["id"], "activity")
        world.eventually(lambda: own.read_text() == "idle")
        seen.extend([status("lead"), json.dumps(request)])
        return "done"

    tmux = (world.needs("tmux"), "-S", scratch / "tmux")
    with Claude(scratch, first) as claude:
        env = {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1", "TERM": "xterm", "SHELL": "/bin/sh"}
        launch = ("claude-parallel", "--name=lead", *claude.FLAGS, "--allowedTools=Agent")
        claude.run(*tmux, "new", "-d", "-c", repo, *launch, "--teammate-mode=tmux", "Go", env=env)
        try:
            world.eventually(lambda: seen and status("lead") == "idle")
            assert seen[0] == "working"
            assert "You work for 'lead'" in seen[1]
            assert len(records("pcc-session", "list", "--all")) == 1
        finally:
            subprocess.run([*tmux, "kill-server"])
