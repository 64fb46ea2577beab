"""The payloads and replies of Claude Code's hooks."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from pcc_common.agents import hook_events
from pcc_common.agents.hook_events import HookEvent, Payload, text_in

WORKTREES = ".claude/worktrees"

_KINDS = {
    "SessionStart": hook_events.STARTED,
    "UserPromptSubmit": hook_events.PROMPTED,
    "PreToolUse": hook_events.BEFORE_TOOL,
    "PermissionRequest": hook_events.ASKING,
    "PostToolUse": hook_events.AFTER_TOOL,
    "PostToolUseFailure": hook_events.AFTER_TOOL,
    "SubagentStart": hook_events.SUBAGENT_STARTED,
    "SubagentStop": hook_events.SUBAGENT_ENDED,
    "Stop": hook_events.TURN_ENDED,
    "StopFailure": hook_events.TURN_FAILED,
    "SessionEnd": hook_events.ENDED,
}
_NOTIFICATIONS = {
    "idle_prompt": hook_events.WENT_QUIET,
    "permission_prompt": hook_events.ASKING,
    "elicitation_dialog": hook_events.ASKING,
}
_AT_WORK = ("subagent", "workflow")
"""Kinds of background task. A shell may be a server, and a teammate is listed while it is idle."""

answer = hook_events.specific_output


def parse(payload: Payload) -> HookEvent:
    event, tool = hook_events.common(payload, _KINDS), payload.get("tool_name")
    if path := text_in(payload, "tool_input", "file_path", "notebook_path"):
        return event._replace(paths=[path])
    if tool == "Bash":
        return event._replace(command=text_in(payload, "tool_input", "command"))
    if tool == "EnterWorktree":
        return event._replace(worktree_entered=text_in(payload, "tool_response", "worktreePath"))
    if tool == "ExitWorktree":
        return event._replace(worktree_left=text_in(payload, "tool_response", "worktreePath"))
    if event.name == "Notification":
        why = payload.get("notification_type", "")
        kind = _NOTIFICATIONS.get(why, hook_events.IGNORED)
        return event._replace(kind=kind, is_reminder=why == "permission_prompt")
    if event.kind == hook_events.TURN_FAILED:
        why = payload.get("last_assistant_message") or payload.get("error")
        return event._replace(text=str(why))
    # After /clear and /resume the same process goes on.
    if event.kind == hook_events.ENDED and payload.get("reason") in ("clear", "resume"):
        return event._replace(kind=hook_events.IGNORED)
    running = (t for t in payload.get("background_tasks") or () if t.get("status") == "running")
    return event._replace(
        has_subagents=any(task.get("type") in _AT_WORK for task in running),
        worktree_entered=event.directory if event.kind == hook_events.SUBAGENT_STARTED else None,
        worktree_left=event.directory if event.kind == hook_events.SUBAGENT_ENDED else None,
    )


def link_in(environment: Mapping[str, str]) -> str | None:
    return f"pid-{environment['CLAUDE_PID']}" if environment.get("CLAUDE_PID") else None


def lead_of(argv: Sequence[str]) -> str | None:
    flag = "--parent-session-id"
    return argv[argv.index(flag) + 1] if flag in argv[:-1] else None


def is_daemon(argv: Sequence[str]) -> bool:
    return False


def interrupted_at(transcript: str, pid: int) -> float | None:
    path = os.path.normpath(f"{transcript}/../../../sessions/{pid}.json")
    with suppress(OSError, ValueError, LookupError, TypeError), open(path, "rb") as file:
        written_at = os.fstat(file.fileno()).st_mtime
        return written_at if json.load(file)["status"] == "idle" else None
    return None


def failure(transcript: str) -> str | None:
    return None


def words_in(entry: Payload) -> str:
    is_its_own = entry["type"] == "assistant" and not entry.get("isSidechain")
    blocks = entry["message"]["content"] if is_its_own else ()
    return "\n".join(block["text"] for block in blocks if block["type"] == "text")
