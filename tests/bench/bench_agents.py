"""For each agent, the hooks that it pays for around a shell call, a read and an edit."""

import itertools
import json
import os
import shutil
import sys

from bench import pairs
from support import world

HOOK = world.ROOT / "hooks/pcc-hook"
BARE = [sys.executable, "-c", "import json, sqlite3"]
SHELL = {"command": "npm test 2>&1 | tail -40"}
OUTPUT = "a line of a test's output, or of a file\n" * 100
PATCH = "*** Begin Patch\n*** Update File: {}\n@@\n-old\n+new\n*** End Patch"
AGENTS = {  # The hook's argument, the events before and after a tool, the shell, and an edit.
    "claude": ("", "PreToolUse", "PostToolUse", "Bash", "Edit", "file_path", "{}"),
    "codex": ("codex", "PreToolUse", "PostToolUse", "Bash", "apply_patch", "command", PATCH),
    "gemini": (
        "gemini",
        "BeforeTool",
        "AfterTool",
        "run_shell_command",
        "replace",
        "file_path",
        "{}",
    ),
}


def measure(scratch):
    repo, agents = world.make_repo(scratch / "repo"), world.Agents()
    try:
        agents.start(repo, "holder")
        world.run("pcc-claim", "add", "--mode", "exclusive", "db/", cwd=repo)
        for name, spelling in AGENTS.items():
            yield from _of_agent(name, agents.start(repo, name), *spelling)
    finally:
        agents.kill_all()


def _of_agent(name, session, argument, before, after, shell, edit, field, template):
    env = {**os.environ, "PARALLEL_CC_SESSION_ID": session["id"]}
    started = json.dumps({"session_id": name, "hook_event_name": "SessionStart"})
    world.run(HOOK, "start", argument, stdin=started, cwd=session["path"], env=env)
    world.run("pcc-session", "activity", "working", cwd=session["path"])
    nothing, numbers = [shutil.which("sh"), "-c", ":"], itertools.count()

    def hook(route, event, tool, given):
        payload = {"session_id": name, "cwd": session["path"], "hook_event_name": event}
        payload |= {"tool_name": tool, "tool_input": given}
        payload |= {"tool_response": OUTPUT} if event == after else {}
        return pairs.timed([HOOK, route, argument], stdin=json.dumps(payload).encode(), env=env)

    for what, route, event in (
        ("before a shell call", "shell", before),
        ("after a shell call", "ran", after),
        ("after any call, such as a read", "beat", after),
    ):
        yield pairs.ratio(
            f"{name}: the hook {what}",
            lambda route=route, event=event: hook(route, event, shell, SHELL),
            lambda: pairs.timed(nothing),
            "x sh -c :",
            target=5,
            rounds=61,
        )
    yield pairs.ratio(
        f"{name}: the edit hook",
        lambda: hook("edit", before, edit, {field: template.format(f"{name}{next(numbers)}.py")}),
        lambda: pairs.timed(BARE),
        "x import json, sqlite3",
        target=1.6,
        rounds=31,
    )
