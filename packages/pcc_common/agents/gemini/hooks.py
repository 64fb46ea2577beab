"""The payloads and replies of Gemini CLI's hooks."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from pcc_common.agents import hook_events
from pcc_common.agents.hook_events import HookEvent, Payload, Reply, text_in

WORKTREES = ".gemini/worktrees"

_KINDS = {
    "SessionStart": hook_events.STARTED,
    "BeforeAgent": hook_events.PROMPTED,
    "BeforeTool": hook_events.BEFORE_TOOL,
    "Notification": hook_events.ASKING,
    "AfterTool": hook_events.AFTER_TOOL,
    "AfterAgent": hook_events.TURN_ENDED,
    "SessionEnd": hook_events.ENDED,
}
_TAIL = 1 << 14


def parse(payload: Payload) -> HookEvent:
    event = hook_events.common(payload, _KINDS)
    is_other_notice = payload.get("notification_type") not in (None, "ToolPermission")
    if is_other_notice or (event.kind == hook_events.ENDED and payload.get("reason") == "clear"):
        return event._replace(kind=hook_events.IGNORED)
    if event.kind == hook_events.STARTED:
        # It would put the context before a headless prompt, and drop both when it is resumed.
        return event._replace(takes_context=False)
    if event.kind == hook_events.ASKING:
        return event._replace(subject=text_in(payload, "details", "command", "filePath") or "")
    if event.kind != hook_events.BEFORE_TOOL:
        return event
    path = text_in(payload, "tool_input", "file_path")
    folder = text_in(payload, "tool_input", "dir_path")
    return event._replace(
        directory=os.path.join(event.directory or "", folder) if folder else event.directory,
        paths=[path] if path else [],
        command=text_in(payload, "tool_input", "command"),
        takes_context=False,
    )


def answer(event: HookEvent, reply: Reply) -> Payload:
    if reply.denial:
        return {"decision": "deny", "reason": reply.denial}
    said = {"hookEventName": event.name, "additionalContext": reply.context}
    notice = {"systemMessage": reply.notice} if reply.notice else {}
    return {"hookSpecificOutput": said, **notice} if reply.context else notice


def link_in(environment: Mapping[str, str]) -> str | None:
    return None


def lead_of(argv: Sequence[str]) -> str | None:
    return None


def is_daemon(argv: Sequence[str]) -> bool:
    return False


def interrupted_at(transcript: str, pid: int) -> float | None:
    from datetime import datetime

    with suppress(OSError, ValueError, LookupError, AttributeError), open(transcript, "rb") as file:
        file.seek(max(0, os.path.getsize(transcript) - _TAIL))
        for entry in map(json.loads, reversed(file.read().splitlines())):
            if entry.get("type"):
                if (entry["type"], entry["content"]) != ("info", "Request cancelled."):
                    return None
                return datetime.fromisoformat(entry["timestamp"]).timestamp()
    return None


def failure(transcript: str) -> str | None:
    with suppress(OSError, ValueError, LookupError, AttributeError), open(transcript, "rb") as file:
        file.seek(max(0, os.path.getsize(transcript) - _TAIL))
        for entry in map(json.loads, reversed(file.read().splitlines())):
            if entry.get("type") not in (None, "info", "warning"):
                return str(entry["content"]) if entry["type"] == "error" else None
    return None


def words_in(entry: Payload) -> str:
    said = entry["content"] if entry["type"] == "gemini" else ""
    return said if isinstance(said, str) else "".join(part.get("text", "") for part in said)
