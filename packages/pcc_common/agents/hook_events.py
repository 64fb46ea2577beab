"""An agent's hooks as the tools see them: one kind of event and one kind of reply for all."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

Payload = dict[str, Any]

STARTED, ENDED, PROMPTED = "started", "ended", "prompted"
BEFORE_TOOL, AFTER_TOOL, ASKING = "before_tool", "after_tool", "asking"
TURN_ENDED, TURN_FAILED = "turn_ended", "turn_failed"
WENT_QUIET = "went_quiet"
"""It is waiting for a prompt, perhaps after a turn that was interrupted and so never ended."""
INTERRUPTED = "interrupted"
"""Its person stopped the turn."""
SUBAGENT_STARTED, SUBAGENT_ENDED = "subagent_started", "subagent_ended"
IGNORED, UNKNOWN = "ignored", "unknown"


class HookEvent(NamedTuple):
    kind: str
    name: str
    """The agent's own name for it."""
    directory: str | None
    conversation: str | None
    transcript: str | None
    from_subagent: bool
    text: str = ""
    """What it asks for, or why its turn failed."""
    subject: str = ""
    """The command, file or question that it asks about. It may hold a secret."""
    prompt: str = ""
    permission_mode: str | None = None
    is_reminder: bool = False
    """It may only repeat, in fewer words, what the agent has asked already."""
    paths: Sequence[str] = ()
    """The files that an edit will write, perhaps relative to `directory`."""
    command: str | None = None
    """The line that a shell call will run."""
    takes_context: bool = True
    """Whether a reply to this event can add text to what the model sees."""
    has_subagents: bool = False
    """Whether subagents are still at work, at the end of a turn or of another subagent."""
    worktree_entered: str | None = None
    worktree_left: str | None = None
    agent: str = ""
    pid: int | None = None
    link: str = ""
    """The entry among the flag files that leads to its session. See `hook_flags`."""


class Reply(NamedTuple):
    context: str = ""
    """Text for the model."""
    denial: str = ""
    """Why the tool may not run, or the turn may not end."""
    notice: str = ""
    """Text for the person."""


# Only mypy needs this, and every hook loads this module.
if TYPE_CHECKING:
    from typing import Protocol

    class Hooks(Protocol):
        WORKTREES: str | None
        """The folder of a checkout in which it makes worktrees of its own."""

        def parse(self, payload: Payload) -> HookEvent: ...

        def answer(self, event: HookEvent, reply: Reply) -> Payload: ...

        def link_in(self, environment: Mapping[str, str]) -> str | None:
            """Return the `link` of the agent whose shell has ENVIRONMENT, if that shows it."""

        def lead_of(self, argv: Sequence[str]) -> str | None:
            """Return the conversation that leads the team, if ARGV is that of a team's member."""

        def is_daemon(self, argv: Sequence[str]) -> bool:
            """Return whether ARGV is that of a process that serves several sessions."""

        def words_in(self, entry: Payload) -> str:
            """Return what the agent says in one ENTRY of its transcript. Others may raise."""

        def interrupted_at(self, transcript: str, pid: int) -> float | None:
            """Return when it stopped, for an agent that fires no hook when it is interrupted."""

        def failure(self, transcript: str) -> str | None:
            """Return why the last turn failed, for an agent that fires no hook to say so."""


def common(payload: Payload, kinds: Mapping[str, str]) -> HookEvent:
    """Read the fields that all the agents spell alike. KINDS has the kind of each event's name."""
    name = str(payload.get("hook_event_name", ""))
    return HookEvent(
        kinds.get(name, UNKNOWN),
        name,
        payload.get("cwd"),
        payload.get("session_id"),
        payload.get("transcript_path"),
        "agent_id" in payload,
        str(payload.get("message") or f"it asks to use {payload.get('tool_name', 'a tool')}"),
        _subject(payload),
        str(payload.get("prompt") or ""),
        payload.get("permission_mode"),
    )


def _subject(payload: Payload) -> str:
    match payload.get("tool_input"):
        case {"questions": [{"question": str(question)}, *_]}:
            return question
    return text_in(payload, "tool_input", "command", "file_path", "url", "query", "plan") or ""


def text_in(payload: Payload, holder: str, *keys: str) -> str | None:
    """Return the first of KEYS that has a text in the object HOLDER of PAYLOAD."""
    inner = payload.get(holder)
    values = (inner.get(key) for key in keys) if isinstance(inner, dict) else ()
    return next((value for value in values if isinstance(value, str)), None)


def specific_output(event: HookEvent, reply: Reply) -> Payload:
    """Return REPLY as a `hookSpecificOutput`, the form that several agents take."""
    if event.kind == TURN_ENDED:
        return {"decision": "block", "reason": reply.denial}
    # Never "allow": that would skip the user's own permission check.
    said = (
        {"permissionDecision": "deny", "permissionDecisionReason": reply.denial}
        if reply.denial
        else {"additionalContext": reply.context}
    )
    notice = {"systemMessage": reply.notice} if reply.notice else {}
    return {"hookSpecificOutput": {"hookEventName": event.name or "PreToolUse", **said}, **notice}
