"""Waking an idle agent, so that it reads its inbox now.

The agent is prompted with one fixed line, and its hooks add the inbox as they do to any prompt. So
no sender's text is ever typed, or passes for the user's. An agent that is working reads its inbox
after its next tool call, or else at the end of its turn, which then goes on.
"""

import json
import os
import time
from typing import NamedTuple

from pcc_common import agents
from pcc_common.agents.hook_events import HookEvent
from pcc_common.errors import PccError, explain
from pcc_common.state import events, hook_flags, sessions
from pcc_common.state.sessions import Session
from pcc_common.state.store import Store
from pcc_common.system import files, locks, processes

PROMPT = "[pcc] Something has come to your inbox."
WOKEN, WORKING, WAITS = "woken", "working", "waits"
PERSON, TOOL, PEER = "person", "tool", "peer"
"""On whose behalf an agent is woken."""
MOST_IN_A_ROW = 10
"""How often an agent is woken without a word from a person."""

_DUE, _PROMPTED, _COUNT, _CHANNEL = "wake", "wake-prompted", "wake-count", "wake-channel"
_HOLDS, _INTERRUPTED = "wake-holds", "wake-interrupted"
_STARTING = 30
"""Seconds in which an agent that was prompted, and is still idle, is not prompted again."""


class Delivery(NamedTuple):
    state: str
    waits_because: str | None = None


def wake(db: Store, address: str, by: str) -> Delivery:
    """Have the agent at ADDRESS read its inbox now. Call it outside any transaction."""
    if not (session := _reader(db, address)):
        return Delivery(WAITS, "no agent is running there")
    if by == PERSON and _runs_under_an_agent(db):
        by = PEER
    with locks.hold("wake", session.id):
        if by == PERSON:
            heard_from_person(session)
        elif _count(session) >= MOST_IN_A_ROW:
            why = f"it was woken {MOST_IN_A_ROW} times in a row with no word from a person"
            return _unwoken(session, why)
        # The hook that ends a turn reads the flag and reports `idle` in one transaction too.
        with db.transaction():
            if not (unread := events.unread(db, address)):
                return Delivery(WORKING)
            hook_flags.put(session.id, _DUE, str(unread[-1].id))
            activity = hook_flags.read(session.id, hook_flags.ACTIVITY) or sessions.IDLE
        if activity == sessions.WORKING:
            return _unwoken(session, "")
        if hook_flags.since(session.id, hook_flags.SUPERVISED):
            return Delivery(WOKEN)
        if by == PEER and hook_flags.since(session.id, _HOLDS):
            return Delivery(WAITS, "it skips permission checks, so no peer may start its turn")
        return _prompt(session, activity)


def without_waking(db: Store, address: str) -> Delivery:
    """Return what becomes of an event for ADDRESS that wakes nobody."""
    if not (session := _reader(db, address)):
        return Delivery(WAITS, "no agent is running there")
    return _unwoken(session, "it is not working, and was not to be woken")


def is_due(db: Store, session: Session) -> bool:
    """Return whether an event for which SESSION was to be woken is still unread."""
    due = hook_flags.read(session.id, _DUE)
    return bool(due and events.select(db, "id = ? AND acknowledged_at IS NULL", int(due)))


def take(db: Store, session: Session) -> bool:
    """Return whether a turn is due, and count it as given. Call it inside a transaction."""
    if found := is_due(db, session):
        hook_flags.clear(session.id, _DUE)
        _add_to_count(session)
    return found


def prompted(session: Session, prompt: str) -> None:
    """Note that a turn has begun. pcc's own prompts, and the agent's to itself, are no person's."""
    hook_flags.clear(session.id, _PROMPTED)
    hook_flags.clear(session.id, _INTERRUPTED)
    if "[pcc] " not in prompt and not prompt.startswith("<"):
        heard_from_person(session)


def interrupted(session: Session) -> None:
    """Note that its person stopped the turn, after which Codex leaves its queue alone."""
    hook_flags.put(session.id, _INTERRUPTED)


def heard_from_person(session: Session) -> None:
    hook_flags.clear(session.id, _COUNT)


def note_mode(session: Session, event: HookEvent) -> None:
    """Note whether the agent would hold a prompt on its channel for its person to approve."""
    holds = agents.waker_of(event.agent).holds_prompts(event.pid or 0, event.permission_mode)
    (hook_flags.put if holds else hook_flags.clear)(session.id, _HOLDS)


def note_channel(session: Session, event: HookEvent) -> None:
    """From the agent's first hook, keep what its waker will need to prompt it."""
    if not event.pid:
        return
    note_mode(session, event)
    channel = agents.waker_of(event.agent).channel(event.pid, event.conversation, os.environ)
    kept = {"agent": event.agent, "process": processes.identify(event.pid), "channel": channel}
    # It may hold a token. It stays out of the store, and goes with the session's other flags.
    files.replace(hook_flags.path(session.id, _CHANNEL), json.dumps(kept).encode(), mode=0o600)


def _reader(db: Store, address: str) -> Session | None:
    """Return the session of the agent that reads the inbox of ADDRESS."""
    session = next((s for s in sessions.with_address(db, address) if s.is_live), None)
    host = session and hook_flags.host_of(session.id)
    return sessions.by_id(db, host) if host else session


def _unwoken(session: Session, why: str) -> Delivery:
    if not any(hook_flags.since(session.id, f) for f in (hook_flags.VOICE, hook_flags.SUPERVISED)):
        return Delivery(WAITS, "no hook of its agent has reported yet")
    is_working = hook_flags.read(session.id, hook_flags.ACTIVITY) == sessions.WORKING
    return Delivery(WORKING) if is_working or not why else Delivery(WAITS, why)


def _prompt(session: Session, activity: str) -> Delivery:
    """Prompt an agent that is not working, by its own channel or else in its pane."""
    if activity == sessions.NEEDS_YOU:
        return _unwoken(session, "it needs you first")
    if time.time() - (hook_flags.since(session.id, _PROMPTED) or 0) < _STARTING:
        return Delivery(WOKEN)
    kept = json.loads(hook_flags.read(session.id, _CHANNEL) or "{}")
    if not kept and session.started_by == "run" and session.pane:
        # Codex fires no hook before its first prompt.
        kept = {"agent": agents.of_program(session.program), "process": session.process}
    if not (kept.get("agent") and kept["process"] and processes.is_alive(kept["process"])):
        return _unwoken(session, "pcc cannot reach its agent")
    # Before the prompt, whose hook clears it.
    hook_flags.put(session.id, _PROMPTED)
    try:
        _send(session, kept["agent"], kept.get("channel"))
    except Exception as error:  # The event is posted, so the sender's own work must not fail.
        hook_flags.clear(session.id, _PROMPTED)
        return Delivery(WAITS, str(explain(error)).removesuffix("."))
    _add_to_count(session)
    return Delivery(WOKEN)


def _send(session: Session, agent: str, channel: dict[str, str] | None) -> None:
    from pcc_common.tmux import prompting

    when = ""
    if hook_flags.since(session.id, _HOLDS):
        when = " while it skips permission checks"
    elif hook_flags.since(session.id, _INTERRUPTED):
        when = " after an interrupted turn"
    elif channel:
        try:
            agents.waker_of(agent).prompt(channel, PROMPT)
        except (PccError, OSError):
            if not session.pane:
                raise
        else:
            return
    if not session.pane:
        raise PccError(f"{agents.in_terminal(agent).TITLE} can be woken only in tmux{when}.")
    prompting.type_prompt(session, PROMPT)


def _runs_under_an_agent(db: Store) -> bool:
    """Return whether an agent started this command, which may yet say that it is a person's."""
    import psutil

    above = {parent.pid for parent in psutil.Process().parents()}
    inherited = os.environ.get(sessions.ID_VARIABLE)
    return any(
        (s.pid in above or s.id == inherited) and hook_flags.since(s.id, hook_flags.VOICE)
        for s in sessions.unended(db)
    )


def _count(session: Session) -> int:
    return len(hook_flags.read(session.id, _COUNT) or "")


def _add_to_count(session: Session) -> None:
    hook_flags.put(session.id, _COUNT, "." * (_count(session) + 1))
