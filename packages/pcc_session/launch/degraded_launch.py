"""Starting the agent although pcc cannot work: its store is damaged, or its disk is full."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from pcc_common import errors, places
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state import sessions, store
from pcc_common.state.sessions import Session
from pcc_common.system import locks, log
from pcc_session.launch import agent_process
from pcc_session.launch.agent_process import Command
from pcc_session.launch.placement import Request
from pcc_session.registry import registration, session_backup
from pcc_session.settings import ALWAYS

_FAULTS = ("store", "system", "busy")


@contextmanager
def on_a_fault(
    caller: Caller, command: Command, agent: registration.Agent, request: Request
) -> Iterator[None]:
    """If the launch fails by no fault of the user's, become the agent where we are.

    But never unasked in another agent's checkout, nor if it was to have one of its own: there it
    could overwrite work.
    """
    try:
        yield
    except (PccError, OSError, sqlite3.Error) as error:
        fault = errors.explain(error)
        if fault.code not in _FAULTS or request.wants_its_own:
            raise
        session = _stand_in(caller, agent, request)
        with ExitStack() as held:
            with suppress(OSError, locks.Busy):
                held.enter_context(locks.hold("repo", session.repo, timeout=1))
            if not request.here and (objection := _objection(caller, agent)):
                raise PccError(f"{fault} {objection}", code=fault.code) from error
            with suppress(OSError):
                session_backup.write(session)
                registration.link(session, agent.pid)
        log.say(f"{fault} The agent starts here all the same, and other agents may not know of it.")
        ours = {sessions.ID_VARIABLE: session.id, "PCC_COMMANDS": places.commands()}
        agent_process.become(
            command, caller.directory, {**os.environ, **ours, **command.variables(caller.directory)}
        )


def _objection(caller: Caller, agent: registration.Agent) -> str | None:
    here = caller.checkout
    if any(s.path == here.path and s.process != agent.process for s in session_backup.live()):
        return "Another agent works in this checkout: to share it meanwhile, give --here."
    if here.is_main and (caller.config.get(ALWAYS) or here.path == here.git_dir):
        return "To start in this checkout meanwhile, give --here."
    return None


def _stand_in(caller: Caller, agent: registration.Agent, request: Request) -> Session:
    """Return the session that `rebuild` will enter for it. It has no launcher to end it."""
    session_id, here, now = store.new_id("s"), caller.checkout, time.time()
    return Session(
        id=session_id,
        repo=here.repo.key,
        name=request.name or "",
        address=session_id,
        path=here.path,
        branch=here.branch,
        is_main=here.is_main,
        origin=here.path,
        port=None,
        activity=sessions.IDLE,
        activity_since=now,
        started_at=now,
        **agent._replace(started_by="hook")._asdict(),
    )
