"""The frame around an agent's hook: it always exits 0, and a fault of ours never blocks."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from pcc_common import places
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state import hook_flags, sessions
from pcc_common.state.sessions import Session
from pcc_common.system import log

Payload = dict[str, Any]
Reply = dict[str, Any]

PATIENCE = 0.5
"""Seconds to wait for a locked store before the agent is let go on."""
_LONGEST_WAL = 128 * 1024


def serve(name: str, handle: Callable[[Caller, Payload], Reply | None]) -> NoReturn:
    """Answer the hook whose payload is on stdin. The caller is where the agent's `cwd` is."""
    try:
        payload = _payload()
        caller = Caller(payload.get("cwd"), patience=PATIENCE)
        if reply := handle(caller, payload):
            print(json.dumps(reply), flush=True)
        _shorten_journal(caller)
    except BaseException as error:
        log.fault(f"{name} hook", error)
    # Everything is committed, and the agent is waiting: skip the interpreter's clean-up.
    os._exit(0)


def _shorten_journal(caller: Caller) -> None:
    """SQLite reads its whole WAL on a first open, and empties it only on a last close.

    Hooks leave without closing, which saves an fsync, so each would be slower than the one before.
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


def agent_session(caller: Caller) -> Session | None:
    """The session of the agent that fired the hook, wherever it has since gone with `cd`."""
    linked = hook_flags.session_of(os.environ.get("CLAUDE_PID", ""))
    for session_id in (linked, os.environ.get(sessions.ID_VARIABLE)):
        if session_id and (found := sessions.by_id(caller.db, session_id)) and found.is_live:
            return found
    return caller.session if caller.in_repository else None


def context(event: str, text: str) -> Reply:
    """A reply that adds TEXT to what the model sees."""
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
