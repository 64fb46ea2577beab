"""Activity and identity, from payloads as the agents send them."""

import json
import os
import subprocess
import sys
from pathlib import Path

from support import world
from support.world import records, run

HOOK = world.ROOT / "hooks/pcc-hook"


def fire(session, route, event, agent="", **fields):
    payload = json.dumps({"hook_event_name": event, "cwd": session["path"], **fields})
    env = {"PARALLEL_CC_SESSION_ID": session["id"]}
    assert run(HOOK, route, agent, stdin=payload, env=env).stderr == ""
    return records("pcc-session", "show", session["name"])[0]["shown_status"]


def test_an_agent_without_hooks_is_unknown_to_people_until_it_reports(repo, agents):
    assert agents.start(repo, "aider")["status"] == "idle"
    for view in (("pcc-session", "list"), ("pcc", "status")):
        shown = run(*view, "--table").stdout
        assert "unknown" in shown and "idle" not in shown
    assert records("pcc-session", "activity", "idle")[0]["shown_status"] == "idle"
    run("pcc-session", "activity", "needs_you", "--why", "Which database?")
    assert records("pcc-session", "events")[-1]["text"] == "aider needs you: Which database?"


def test_waiting_hides_neither_a_failure_nor_a_subagent(repo, agents):
    session, quiet = agents.start(repo, "a"), {"notification_type": "idle_prompt"}
    assert fire(session, "session", "StopFailure", error="billing_error") == "needs you"
    assert fire(session, "session", "Notification", **quiet) == "needs you"
    for kind, expected in (("subagent", "working"), ("shell", "idle")):
        tasks = [{"type": kind, "status": "running"}]
        assert fire(session, "session", "Stop", background_tasks=tasks) == expected
        assert fire(session, "session", "Notification", **quiet) == expected


def test_a_payload_that_is_not_understood_is_logged_and_blocks_nothing(repo, agents):
    session = agents.start(repo, "a")
    fire(session, "session", "Teleported", "gemini")
    fire(session, "edit", "PreToolUse", "codex", tool_name="apply_patch", tool_input={"patch": 1})
    fire(session, "shell", "PreToolUse", tool_name="Bash", tool_input=["git stash pop"])
    faults = Path(os.environ["PCC_HOME"], "faults.jsonl").read_text()
    assert all(said in faults for said in ("Teleported", "names no file", "names no command"))


def test_sessions_that_share_a_daemon_are_told_apart_by_their_conversations(repo):
    serve = "import os, sys\nfor line in sys.stdin: os.system(line); print(1, flush=True)"
    argv = [sys.executable, "-c", serve, "app-server"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as daemon:

        def hook(talk, route, event, **fields):
            payload = {"session_id": talk, "hook_event_name": event, "cwd": str(repo), **fields}
            world.write(repo.parent, {"payload": json.dumps(payload)})
            print(f"exec {HOOK} {route} codex <../payload", file=daemon.stdin, flush=True)
            return "".join(iter(daemon.stdout.readline, "1\n"))

        hook("one", "start", "SessionStart"), hook("two", "start", "SessionStart")
        run("pcc-claim", "add", "--mode=exclusive", "a.py", env={"CODEX_THREAD_ID": "two"})
        patch = {"command": "*** Begin Patch\n*** Update File: b.py\n*** Move to: a.py\n"}
        edit = {"tool_name": "apply_patch", "tool_input": patch}
        assert '"deny"' in hook("one", "edit", "PreToolUse", **edit)
        assert hook("two", "edit", "PreToolUse", **edit) == ""

        hook("two", "session", "SessionEnd")
        run("pcc-session", "stop", *run("pcc-session", "list", "--field=name").stdout.split())
        assert [s["status"] for s in records("pcc-session", "list", "--all")] == ["ended"] * 2
        assert daemon.poll() is None
