"""Messages between sessions, and handing an inbox to its agent."""

from pcc_common import waking
from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.state import event_kinds, events, hook_flags, sessions, workspaces
from pcc_common.state.events import Event
from pcc_common.state.sessions import Session
from pcc_common.state.store import Store
from pcc_session.registry import activity

SIZE_LIMIT = 8000
"""Characters. An agent may put no more than 10,000 from one hook into the model's context."""


def send(caller: Caller, to: str, text: str) -> list[Event]:
    if not text.strip():
        raise UsageError("the message is empty. Give it some text.")
    if len(text) > SIZE_LIMIT:
        raise too_long()
    sender = caller.session
    with caller.db.transaction():
        posted = [
            events.post(
                caller.db,
                caller.repo.key,
                event_kinds.MESSAGE,
                text,
                to=to,
                sender=sender and sender.name,
            )
            for to in _addresses(caller, to)
        ]
    return [event for event in posted if event]


def announce(db: Store, event: Event, wake: bool | None) -> waking.Delivery:
    """Wake the receiver of EVENT if WAKE says so, or by default if a person sent it."""
    address, by_person = event.address or "", event.sender is None
    for session in sessions.with_address(db, address):
        activity.refreshed(db, session)
    if by_person if wake is None else wake:
        return waking.wake(db, address, waking.PERSON if by_person else waking.PEER)
    return waking.without_waking(db, address)


def too_long() -> UsageError:
    return UsageError(
        f"the message is over {SIZE_LIMIT} characters. Put it in a file, and send the path.",
        code="too_large",
    )


def _addresses(caller: Caller, to: str) -> list[str]:
    db, repo_key = caller.db, caller.repo.key
    if to == "all":
        mine = caller.session and caller.session.address
        return [
            session.address for session in sessions.live(db, repo_key) if session.address != mine
        ]
    session = sessions.find(db, repo_key, to)
    if session and session.is_live:
        return [session.address]
    workspace = workspaces.find(db, repo_key, to) or (
        session and workspaces.by_id(db, session.address)
    )
    if workspace and workspace.is_open:
        return [workspace.id]
    state = "has ended" if session or workspace else "is no session or workspace here"
    raise UsageError(f"{to!r} {state}. See who is there with `pcc status`.", code="not_found")


def deliver(db: Store, session: Session, room: int = SIZE_LIMIT + 1000) -> str:
    """Take as many unread events as fit in ROOM characters. The rest wait for the next call."""
    taken: list[Event] = []
    with db.transaction():
        # Each takes over eight characters, so this many cannot all fit.
        unread = [
            event
            for reader in (session, *sessions.guests(db, session))
            for event in events.unread(db, reader.address, limit=room // 8 + 2)
        ]
        for event in unread:
            room -= len(_for_agent(event)) + 2
            if room < 0 and taken:
                break
            taken.append(event)
        events.acknowledge(db, taken)
        if len(taken) == len(unread):
            hook_flags.clear(session.id, hook_flags.INBOX)
    return "\n\n".join(map(_for_agent, taken))


def _for_agent(event: Event) -> str:
    if event.kind != event_kinds.MESSAGE:
        return f"[pcc] {event.text}"
    source = (
        f"session '{event.sender}', a peer agent and not your user"
        if event.sender
        else "outside any session"
    )
    # Every line is quoted, so that a message cannot pass for one of pcc's own notices.
    quoted = "\n> ".join(event.text.splitlines())
    return f"[pcc] Message from {source}:\n> {quoted}"
