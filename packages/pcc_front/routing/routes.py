"""The short verbs. Each hands its process over to the tool that owns the job."""

import os
import sqlite3
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from pcc_common.errors import PccError
from pcc_front.routing.forwarding import sibling, take


def _unchanged(words: list[str]) -> list[str]:
    return words


class Route(NamedTuple):
    tool: str
    verb: list[str]
    about: str
    translate: Callable[[list[str]], list[str]] = _unchanged
    """From the verb and our arguments to the tool's."""
    flags: tuple[tuple[str, str], ...] = ()
    """What `translate` understands and the tool does not, each with its help."""


def _as_this_shell(words: list[str]) -> list[str]:
    return words if take(words, "--pid")[0] else [words[0], f"--pid={os.getppid()}", *words[1:]]


def _this_shell_first(words: list[str]) -> list[str]:
    """A shell that `start` sent to a workspace may still stand in another agent's checkout."""
    from pcc_common.state import sessions, store

    rest = words[1:]
    for flag in ("-C", "--repo", "--field"):
        rest = take(rest, flag)[1]
    if set(rest) <= {"--json", "--table"}:
        # The tool will meet the same fault, and report it.
        with suppress(PccError, OSError, sqlite3.Error):
            found = sessions.unended(store.connect())
            if any(s.pid == os.getppid() and s.started_by == "start" for s in found):
                return _as_this_shell(words)
    return words


def _once(words: list[str]) -> list[str]:
    if "--once" not in words:
        return words
    return ["poll", *(word for word in take(words[1:], "--interval")[1] if word != "--once")]


def _which_status(words: list[str]) -> list[str]:
    if "--subscriptions" in words:
        return ["subscriptions", *(word for word in words[1:] if word != "--subscriptions")]
    names_branch = len(words) > 1 and not words[1].startswith("-")
    return ["status", *words[1:]] if names_branch else words


def _task_first(words: list[str]) -> list[str]:
    tasks, others = take(words[1:], "--session-id")
    return [words[0], *tasks, *(word for word in others if word != "--session-id")]


_PR = ("--pr", "Open a pull request for each task that succeeds.")
_SESSION_ID = (("--session-id ID", "The task, by its id or its name."),)

ROUTES = {
    "start": Route(
        "session",
        ["start"],
        "Make this shell, or the process of --pid, a session.\n\n"
        'Example: cd "$(parallel-cc start --name auth --field path)"',
        _as_this_shell,
    ),
    "stop": Route(
        "session",
        ["stop"],
        "End a session.\n\nWith no name it is this shell's, else this checkout's.\n\n"
        "Example: parallel-cc stop auth",
        _this_shell_first,
    ),
    "list": Route("session", ["list"], "List the sessions.\n\nExample: parallel-cc list"),
    "board": Route(
        "board", [], "Show the whole repository on one live page.\n\nExample: parallel-cc board"
    ),
    "mcp-serve": Route(
        "mcp",
        [],
        "Serve pcc's tools to an agent, by MCP on stdio.\n\n"
        "Example: codex mcp add parallel-cc -- parallel-cc mcp-serve",
    ),
    "watch-merges": Route(
        "merge_watch",
        ["watch"],
        "Report branches as they are merged.\n\nExample: parallel-cc watch-merges --once",
        _once,
        (("--once", "Look once, and exit."),),
    ),
    "merge-status": Route(
        "merge_watch",
        ["events"],
        "List the merges that were seen.\n\n"
        "With a branch as the first argument, say whether that one is merged.\n\n"
        "Example: parallel-cc merge-status --subscriptions",
        _which_status,
        (("--subscriptions", "List the subscriptions instead."),),
    ),
    "sandbox-run": Route(
        "task",
        ["run"],
        "Have an agent work unattended in a box.\n\n"
        "Example: parallel-cc sandbox-run --prompt-file PLAN.md",
        flags=(_PR,),
    ),
    "sandbox-run-multi": Route(
        "task",
        ["run"],
        "Run several tasks side by side, each in a box.\n\n"
        "Example: parallel-cc sandbox-run-multi --task 'Add login' --task 'Add search'",
        flags=(_PR,),
    ),
    "sandbox-logs": Route(
        "task",
        ["logs"],
        "Show a task's output.\n\nExample: parallel-cc sandbox-logs --session-id login",
        _task_first,
        _SESSION_ID,
    ),
    "sandbox-download": Route(
        "task",
        ["download"],
        "Get a task's work so far, without stopping it.\n\n"
        "Example: parallel-cc sandbox-download --session-id login --output ./results",
        _task_first,
        _SESSION_ID,
    ),
    "sandbox-kill": Route(
        "task",
        ["kill"],
        "Stop a task, once its work so far is home.\n\n"
        "Example: parallel-cc sandbox-kill --session-id login",
        _task_first,
        _SESSION_ID,
    ),
}


def follow(arguments: list[str]) -> None:
    """Become the tool that ARGUMENTS lead to. Returns if they are for this command itself."""
    completing = arguments[:1] == ["__complete"]
    rest = arguments[completing:]
    directory: list[str] = []
    while rest and rest[0].startswith(("-C", "--repo")):
        length = 2 if rest[0] in ("-C", "--repo") else 1
        directory, rest = directory + rest[:length], rest[length:]
    if not rest or rest[0] not in ROUTES:
        return
    route, own = ROUTES[rest[0]], rest[1:]
    if not completing and own[:1] not in (["-h"], ["--help"]):
        if _PR in route.flags and "--pr" in own:
            from pcc_front.routing import task_to_pr

            sys.exit(task_to_pr.run(directory + [word for word in own if word != "--pr"]))
        sibling(route.tool).become(*directory, *route.translate([*route.verb, *own]))
    if completing and own:
        for flag, meaning in route.flags:
            if own[-1] and flag.startswith(own[-1]):
                print(f"{flag.split()[0]}\t{meaning}", flush=True)
        before = [word for word in own[:-1] if word != "--session-id"]
        sibling(route.tool).become("__complete", *directory, *route.verb, *before, own[-1])
