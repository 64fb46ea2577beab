"""The verbs that a tool runs. Each hands its process over to the tool that owns the job."""

import os
import sqlite3
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from pcc_common.errors import PccError, UsageError
from pcc_front.routing import toolbox
from pcc_front.routing.command_line import CommandLine
from pcc_front.routing.forwarding import hand_over, take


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
    offers_tools_flags: bool = True

    @property
    def command(self) -> str:
        return " ".join([f"pcc-{self.tool.replace('_', '-')}", *self.verb])


def _without_values(words: list[str], *flags: str) -> list[str]:
    """Return WORDS less FLAGS and the common flags that take a value, and less their values."""
    for flag in ("-C", "--repo", "--field", *flags):
        words = take(words, flag)[1]
    return words


def _as_this_shell(words: list[str]) -> list[str]:
    return words if take(words, "--pid")[0] else [words[0], f"--pid={os.getppid()}", *words[1:]]


def _this_shell_first(words: list[str]) -> list[str]:
    """Name the calling shell's own session, if `start` made it one and no name is given.

    A shell that `start` sent to a workspace may still stand in another agent's checkout.
    """
    from pcc_common.state import sessions, store

    if set(_without_values(words[1:])) <= {"--json", "--table"}:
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
    others = [word for word in others if word != "--session-id"]
    rest = _without_values(others, "-n", "--lines", "--limit", "-o", "--output")
    if not tasks and all(word[:1] == "-" and word not in ("-", "--all", "--help") for word in rest):
        raise UsageError("name the task with --session-id ID. `pcc task list` shows the tasks.")
    return [words[0], *tasks, *others]


def _no_name(words: list[str]) -> list[str]:
    if any(word[:1] != "-" for word in _without_values(words[2:], "--session")):
        raise UsageError(
            "undo takes no name: it takes back the last landing. `pcc undo --dry-run` shows which."
        )
    return words


_PR = ("--pr", "Open a pull request for each task that succeeds.")
_SESSION_ID = (("--session-id ID", "The task, by its id or its name."),)

ROUTES = {
    "new": Route(
        "session",
        ["new"],
        "Start an agent in a workspace and a tmux window of its own.\n\n"
        "Example: pcc new auth --prompt 'Add the login form'",
    ),
    "go": Route(
        "session",
        ["go"],
        "Jump to an agent; by default to the one that has waited longest.\n\nExample: pcc go auth",
    ),
    "peek": Route(
        "session",
        ["peek"],
        "Show an agent's screen, or without tmux its last words.\n\nExample: pcc peek auth",
    ),
    "tell": Route(
        "session",
        ["tell"],
        "Give an agent a prompt now.\n\n"
        "Nothing is typed into a dialog, or over a half-written prompt.\n\n"
        "Example: pcc tell auth 'Use the existing User model'",
    ),
    "diff": Route(
        "session",
        ["diff"],
        "Show all that an agent has changed, committed or not.\n\nExample: pcc diff auth",
    ),
    "land": Route(
        "merge",
        ["land"],
        "Test work together with its target, then move the target.\n\n"
        "One failure does not stop the others. Exits 1 unless all landed.\n\n"
        "Example: pcc land auth search",
    ),
    "undo": Route(
        "merge",
        ["land", "--undo"],
        "Take back the last landing, and bring its workspace back.\n\nExample: pcc undo",
        _no_name,
        (("--dry-run", "Say what would be taken back, and move nothing."),),
        offers_tools_flags=False,
    ),
    "run": Route(
        "task",
        ["run"],
        "Have agents work unattended, each in a box.\n\n"
        "Example: pcc run --task 'Add login' --task 'Add search' | pcc land -",
    ),
    "start": Route(
        "session",
        ["start"],
        "Make this shell, or the process of --pid, a session.\n\n"
        'Example: cd "$(pcc start --name auth --field path)"',
        _as_this_shell,
    ),
    "stop": Route(
        "session",
        ["stop"],
        "End a session.\n\nWith no name it is this shell's, else this checkout's.\n\n"
        "Example: pcc stop auth",
        _this_shell_first,
    ),
    "list": Route("session", ["list"], "List the sessions.\n\nExample: pcc list"),
    "board": Route(
        "board", [], "Show the whole repository on one live page.\n\nExample: pcc board"
    ),
    "mcp-serve": Route(
        "mcp",
        [],
        "Serve pcc's tools to an agent, by MCP on stdio.\n\n"
        "Example: codex mcp add parallel-cc -- pcc mcp-serve",
    ),
    "watch-merges": Route(
        "merge_watch",
        ["watch"],
        "Report branches as they are merged.\n\nExample: pcc watch-merges --once",
        _once,
        (("--once", "Look once, and exit."),),
    ),
    "merge-status": Route(
        "merge_watch",
        ["events"],
        "List the merges that were seen.\n\n"
        "With a branch as the first argument, say whether that one is merged.\n\n"
        "Example: pcc merge-status --subscriptions",
        _which_status,
        (("--subscriptions", "List the subscriptions instead."),),
    ),
    "sandbox-run": Route(
        "task",
        ["run"],
        "Have an agent work unattended in a box.\n\nExample: pcc sandbox-run --prompt-file PLAN.md",
        flags=(_PR,),
    ),
    "sandbox-run-multi": Route(
        "task",
        ["run"],
        "Run several tasks side by side, each in a box.\n\n"
        "Example: pcc sandbox-run-multi --task 'Add login' --task 'Add search'",
        flags=(_PR,),
    ),
    "sandbox-logs": Route(
        "task",
        ["logs"],
        "Show a task's output.\n\nExample: pcc sandbox-logs --session-id login",
        _task_first,
        _SESSION_ID,
    ),
    "sandbox-download": Route(
        "task",
        ["download"],
        "Get a task's work so far, without stopping it.\n\n"
        "Example: pcc sandbox-download --session-id login --output ./results",
        _task_first,
        _SESSION_ID,
    ),
    "sandbox-kill": Route(
        "task",
        ["kill"],
        "Stop a task, once its work so far is home.\n\n"
        "Example: pcc sandbox-kill --session-id login",
        _task_first,
        _SESSION_ID,
    ),
}


def follow(line: CommandLine) -> None:
    """Hand the process to the tool that LINE leads to. Return if it is for this command itself."""
    if line.completing and not line.rest:
        return
    if line.verb in toolbox.TOOLS:
        hand_over(line.verb.replace("-", "_"), line._replace(verb=None).words)
    if line.verb not in ROUTES:
        return
    route, own = ROUTES[line.verb], line.rest
    if line.completing:
        for flag, meaning in route.flags:
            if own[-1] and flag.startswith(own[-1]):
                print(f"{flag.split()[0]}\t{meaning}", flush=True)
        if not route.offers_tools_flags:
            sys.exit()
        before = [word for word in own[:-1] if word != "--session-id"]
        hand_over(route.tool, ["__complete", *line.directory, *route.verb, *before, own[-1]])
    if own[:1] not in (["-h"], ["--help"]):
        if _PR in route.flags and "--pr" in own:
            from pcc_front.routing import task_to_pr

            sys.exit(task_to_pr.run(line.directory + [word for word in own if word != "--pr"]))
        hand_over(route.tool, [*line.directory, *route.translate([*route.verb, *own])])
