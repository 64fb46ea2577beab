"""The hooks that start and end a session, report its activity, and hand it its inbox."""

from pcc_common import hooks, waking
from pcc_common.agents import hook_events
from pcc_common.agents.hook_events import HookEvent, Reply
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state import hook_flags, sessions
from pcc_common.state.sessions import Session
from pcc_session.inbox import messages
from pcc_session.registry import activity

_ACTIVITY = {
    hook_events.PROMPTED: sessions.WORKING,
    hook_events.AFTER_TOOL: sessions.WORKING,
    hook_events.ASKING: sessions.NEEDS_YOU,
    hook_events.TURN_FAILED: activity.FAILED,
    hook_events.TURN_ENDED: sessions.IDLE,
    hook_events.WENT_QUIET: sessions.IDLE,
    hook_events.INTERRUPTED: sessions.IDLE,
}


def handle(caller: Caller, event: HookEvent) -> Reply | None:
    if event.kind == hook_events.UNKNOWN:
        raise PccError(f"{event.agent} sent the event {event.name!r}, which pcc does not know.")
    if event.kind == hook_events.STARTED:
        from pcc_session.inbox import joining

        return joining.start(caller, event)
    if event.kind == hook_events.IGNORED or not (session := hooks.agent_session(caller, event)):
        return None
    flags = hooks.flags_of(session, event)
    if event.kind == hook_events.ENDED:
        _end(caller, session, event, flags)
        return None
    is_own = flags == session.id and not event.from_subagent
    if is_own and event.permission_mode:
        waking.note_mode(session, event)
    if is_own and event.kind == hook_events.TURN_ENDED:
        # In one transaction, or a sender could count on a turn that has just ended.
        with caller.db.transaction():
            if waking.take(caller.db, session) and (news := messages.deliver(caller.db, session)):
                return Reply(denial=news)
            _report(caller, session, event, flags)
        return None
    _report(caller, session, event, flags)
    if is_own and event.kind == hook_events.PROMPTED:
        waking.prompted(session, event.prompt)
    elif is_own and event.kind == hook_events.INTERRUPTED:
        waking.interrupted(session)
    elif is_own and event.kind == hook_events.WENT_QUIET and waking.is_due(caller.db, session):
        # No hook reported that its turn was interrupted, so the sender took it to be working.
        # That sender is no longer known, and gets the least trust.
        waking.wake(caller.db, session.address, waking.PEER)
    said = []
    if event.kind == hook_events.PROMPTED and hook_flags.since(flags, hook_flags.UNBRIEFED):
        from pcc_session.inbox import joining

        said.append(joining.brief(caller, session, flags))
    if event.worktree_entered or event.worktree_left:
        from pcc_session.inbox import joining

        said.append(joining.follow_into_worktree(caller, session, event))
    # A subagent's context ends with it, and context at the end of a turn would force another.
    if is_own and _ACTIVITY.get(event.kind) == sessions.WORKING:
        said.append(messages.deliver(caller.db, session))
    return Reply(context="\n\n".join(filter(None, said))) if any(said) else None


def _report(caller: Caller, session: Session, event: HookEvent, flags: str) -> None:
    before = activity.reported(flags)
    now = _ACTIVITY.get(event.kind, before)
    if event.kind in (hook_events.TURN_ENDED, hook_events.INTERRUPTED, hook_events.SUBAGENT_ENDED):
        (hook_flags.put if event.has_subagents else hook_flags.clear)(flags, activity.SUBAGENTS)
    elif event.from_subagent and (before, now) == (sessions.IDLE, sessions.WORKING):
        hook_flags.put(flags, activity.SUBAGENTS)
        now = before
    elif event.kind == hook_events.WENT_QUIET and before == activity.FAILED:
        return
    is_news = event.kind in _ACTIVITY and not (event.is_reminder and before == now)
    activity.change(caller.db, session, now, event.text if is_news else "", flags, event.subject)


def _end(caller: Caller, session: Session, event: HookEvent, flags: str) -> None:
    """End a session that a hook started. A launcher ends its own."""
    from pcc_session.registry import registration

    if flags != session.id:
        activity.change(caller.db, session, sessions.IDLE, flags=flags)
        registration.drop_flags(event.link)
        registration.drop_flags(flags)
    elif session.pid == event.pid and (
        session.started_by == "hook" or hook_flags.since(flags, hook_flags.DAEMON)
    ):
        registration.end(caller.db, session)
