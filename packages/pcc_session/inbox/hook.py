"""Claude Code's hooks, other than the one before an edit."""

import os
from contextlib import ExitStack, suppress

from pcc_common import hooks
from pcc_common.caller import Caller
from pcc_common.hooks import Payload, Reply
from pcc_common.state import hook_flags, sessions
from pcc_common.state.sessions import Session
from pcc_common.system import locks
from pcc_session.inbox import messages
from pcc_session.registry import activity, conversations

_ACTIVITY = {
    "UserPromptSubmit": sessions.WORKING,
    "PostToolUse": sessions.WORKING,
    "PostToolUseFailure": sessions.WORKING,
    "Stop": sessions.IDLE,
    "PermissionRequest": sessions.NEEDS_YOU,
    # Kinds of Notification. A turn that was interrupted fires no Stop, only this idle_prompt.
    "idle_prompt": sessions.IDLE,
    "permission_prompt": sessions.NEEDS_YOU,
    "elicitation_dialog": sessions.NEEDS_YOU,
}


def handle(caller: Caller, payload: Payload) -> Reply | None:
    event = payload["hook_event_name"]
    if event == "SessionStart":
        return _start(caller, payload)
    if not (session := hooks.agent_session(caller)):
        return None
    if event == "SessionEnd":
        _end(caller, session, payload)
        return None
    now = _ACTIVITY.get(payload.get("notification_type") or event)
    if now:
        why = payload.get("message") or f"it asks to use {payload.get('tool_name', 'a tool')}"
        activity.change(caller.db, session, now, str(why)[:200])
    # A subagent's context ends with it, and context from Stop would force another turn.
    if now == sessions.WORKING and "agent_id" not in payload:
        inbox = messages.deliver(caller.db, session)
        return hooks.context(event, inbox) if inbox else None
    return None


def _start(caller: Caller, payload: Payload) -> Reply | None:
    session = _join(caller) if caller.in_repository else None
    if not session or not _has_the_voice(session):
        return None
    from pcc_session.inbox import briefing

    if (talk := payload.get("session_id")) and (transcript := payload.get("transcript_path")):
        conversations.note(caller.db, talk, session.id, caller.directory, transcript)
    reply = hooks.context("SessionStart", briefing.text(caller.db, session))
    if session.started_by == "hook" and (warning := briefing.sharing(caller.db, session)):
        reply["systemMessage"] = f"pcc: {warning}"
    return reply


def _join(caller: Caller) -> Session | None:
    """The session that this agent was launched as, or a new one for a plain `claude`."""
    from pcc_session.registry import registration

    if not os.environ.get("CLAUDE_PID", "").isdigit():
        return hooks.agent_session(caller)
    agent = registration.Agent.of(int(os.environ["CLAUDE_PID"]), "hook", "claude")
    inherited = os.environ.get(sessions.ID_VARIABLE)
    with ExitStack() as held:
        # The agent is in the checkout already: it is better entered without the lock than not.
        with suppress(locks.Busy):
            held.enter_context(locks.hold("repo", caller.repo.key, timeout=hooks.PATIENCE / 2))
        with caller.db.transaction():
            registration.end_dead(caller.db, caller.repo.key)
            known = (
                s
                for s in sessions.live(caller.db, caller.repo.key)
                if s.process == agent.process
                or (s.id == inherited and s.path == caller.checkout.path)
            )
            session = next(known, None) or registration.enter(caller, caller.checkout, agent)
            registration.link(session, agent.pid)
    return session


def _has_the_voice(session: Session) -> bool:
    """Of the plugin and the installed hooks, the first to get here has it. See `pcc-hook`."""
    mine = os.environ.get("PCC_HOOK_VOICE", "")
    with open(hook_flags.path(session.id, "voice"), "a+") as file:
        print(mine, file=file, flush=True)
        file.seek(0)
        return file.readline().removesuffix("\n") == mine


def _end(caller: Caller, session: Session, payload: Payload) -> None:
    """After /clear and /resume the same process goes on. A launcher ends its session itself."""
    its_own = session.started_by == "hook" and str(session.pid) == os.environ.get("CLAUDE_PID")
    if its_own and payload.get("reason") not in ("clear", "resume"):
        from pcc_session.registry import registration

        registration.end(caller.db, session)
