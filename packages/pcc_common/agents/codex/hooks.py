"""The payloads and replies of Codex's hooks."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from pcc_common.agents import hook_events
from pcc_common.agents.hook_events import HookEvent, Payload, text_in

WORKTREES = None

_KINDS = {
    "SessionStart": hook_events.STARTED,
    "UserPromptSubmit": hook_events.PROMPTED,
    "PreToolUse": hook_events.BEFORE_TOOL,
    "PermissionRequest": hook_events.ASKING,
    "PostToolUse": hook_events.AFTER_TOOL,
    "SubagentStop": hook_events.SUBAGENT_ENDED,
    "Stop": hook_events.TURN_ENDED,
    "Interrupt": hook_events.INTERRUPTED,
    "SessionEnd": hook_events.ENDED,
}
_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")
_TAIL = 1 << 14

answer = hook_events.specific_output


def parse(payload: Payload) -> HookEvent:
    event, given = hook_events.common(payload, _KINDS), text_in(payload, "tool_input", "command")
    if payload.get("tool_name") == "apply_patch":
        return event._replace(paths=_paths_of(given or ""))
    return event._replace(command=given)


def _paths_of(patch: str) -> list[str]:
    """Return every file that PATCH names. In an update, an indented header is a line of context."""
    paths, is_update = [], False
    for line in patch.split("\n"):
        header, colon, path = (line if is_update else line.lstrip()).partition(":")
        if header + colon in _HEADERS:
            paths.append(path.strip())
            is_update = header in ("*** Update File", "*** Move to")
    return paths


def link_in(environment: Mapping[str, str]) -> str | None:
    conversation = environment.get("CODEX_SESSION_ID") or environment.get("CODEX_THREAD_ID")
    return f"conversation-{conversation}" if conversation else None


def lead_of(argv: Sequence[str]) -> str | None:
    return None


def is_daemon(argv: Sequence[str]) -> bool:
    return "app-server" in argv


def interrupted_at(transcript: str, pid: int) -> float | None:
    return None


def failure(transcript: str) -> str | None:
    with suppress(OSError, ValueError, LookupError, TypeError), open(transcript, "rb") as file:
        file.seek(max(0, os.path.getsize(transcript) - _TAIL))
        last = json.loads(file.read().splitlines()[-1])["payload"]
        if last["type"] == "task_complete":
            return str(last["error"]["message"])
    return None


def words_in(entry: Payload) -> str:
    blocks = entry["payload"]["content"] if entry["payload"]["role"] == "assistant" else ()
    return "\n".join(block["text"] for block in blocks)
