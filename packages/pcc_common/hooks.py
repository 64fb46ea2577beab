"""The frame around an agent's hook: it always exits 0, and a fault of ours never blocks."""

import json
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from pcc_common import agents, places
from pcc_common.agents.hook_events import HookEvent, Payload, Reply
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state import hook_flags, sessions
from pcc_common.state.sessions import Session
from pcc_common.system import log

PATIENCE = 0.5
"""Seconds to wait for a locked store before the agent is let go on."""
_LONGEST_WAL = 128 * 1024


def serve(name: str, handle: Callable[[Caller, HookEvent], Reply | None]) -> NoReturn:
    """Answer the hook whose payload is on stdin. The caller is where the agent's `cwd` is."""
    try:
        event = _event(_payload())
        caller = Caller(event.directory, patience=PATIENCE)
        if reply := handle(caller, event):
            print(json.dumps(agents.hooks_of(event.agent).answer(event, reply)), flush=True)
        _shorten_journal(caller)
    except BaseException as error:
        log.fault(f"{name} hook", error)
    # Everything is committed, and the agent is waiting: skip the interpreter's clean-up.
    os._exit(0)


def _shorten_journal(caller: Caller) -> None:
    """Close the store if its WAL has grown long, which empties it.

    SQLite reads the whole WAL on a first open. Hooks leave without closing, which saves an fsync,
    so each would be slower than the one before.
    """
    journal = places.home("state.db-wal")
    if "db" in vars(caller) and os.path.exists(journal) and os.path.getsize(journal) > _LONGEST_WAL:
        caller.db.close()


def _payload() -> Payload:
    try:
        payload = json.loads(sys.stdin.buffer.read())
    except ValueError as error:
        raise PccError(f"the agent's payload is not JSON: {error}.") from None
    if not isinstance(payload, dict):
        raise PccError("the agent's payload is not a JSON object.")
    return payload


def _event(payload: Payload) -> HookEvent:
    """Return the event in PAYLOAD, with what `hooks/pcc-hook` found out about who fired it."""
    agent = os.environ.get("PCC_HOOK_AGENT") or agents.DEFAULT
    if agent not in agents.NAMES:
        raise PccError(f"a hook names the agent {agent!r}, which this pcc does not know.")
    adapter = agents.hooks_of(agent)
    link = os.environ.get("PCC_HOOK_LINK") or adapter.link_in(os.environ) or ""
    # A copy of the script from an earlier release gives no pid.
    pid = os.environ.get("PCC_HOOK_PID") or link.removeprefix("pid-")
    known = adapter.parse(payload)
    if link.endswith("conversation-"):  # The script did not read the payload.
        link += str(known.conversation)
    return known._replace(agent=agent, pid=int(pid) if pid.isdigit() else None, link=link)


def route() -> str:
    """Return the word with which `hooks/pcc-hook` called this tool."""
    return os.environ.get("PCC_HOOK_ROUTE", "")


def agent_session(caller: Caller, event: HookEvent) -> Session | None:
    """Return the session of the agent that fired EVENT, wherever it has since gone with `cd`."""
    for session_id in (hook_flags.session_of(event.link), os.environ.get(sessions.ID_VARIABLE)):
        if session_id and (found := sessions.by_id(caller.db, session_id)) and found.is_live:
            return found
    return caller.session if caller.in_repository else None


def flags_of(session: Session, event: HookEvent) -> str:
    """Return the folder of flags of the process that fired EVENT: its session's, or a member's."""
    linked = hook_flags.folder_of(event.link) or ""
    return linked if linked.startswith(f"{session.id}/") else session.id
