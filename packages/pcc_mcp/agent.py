"""Which session the agent that started this server has."""

import os
import sqlite3
from contextlib import closing, suppress

import psutil

from pcc_common import hooks
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state import hook_flags, sessions, store
from pcc_common.state.sessions import Session
from pcc_common.system import files
from pcc_mcp.children import Place


class Agent:
    """The agent that this server works for.

    Its session is looked up on each call: a plain `claude` gets one from a hook, maybe after the
    server starts.
    """

    def __init__(self, directory: str) -> None:
        self.directory = directory
        self.ancestors = [os.getppid()]
        with suppress(psutil.Error):
            self.ancestors = [process.pid for process in psutil.Process().parents()]

    def session(self, db: store.Store) -> Session | None:
        caller = Caller(self.directory)
        live = sessions.unended(db)
        if caller.in_repository:
            live = [session for session in live if session.repo == caller.repo.key]
        by_id = {session.id: session for session in live}
        here = [s for s in live if caller.in_repository and s.path == caller.checkout.path]
        above = []
        for pid in self.ancestors:
            # The link is made by a launcher or by a hook. An agent may not pass the variable on.
            above += [by_id.get(hook_flags.session_of(f"pid-{pid}") or "")]
            above += [session for session in here if session.pid == pid]
        named = by_id.get(os.environ.get(sessions.ID_VARIABLE, ""))
        nearest = next((session for session in above if session), None)
        # An agent that another agent started has only inherited that one's variable.
        if named and nearest and named.pid != nearest.pid and named.pid in self.ancestors:
            named = None
        return next((s for s in (named, *above, *here) if s and s.is_live), None)

    def place(self) -> Place:
        environment, session = dict(os.environ), None
        # The command will meet the same fault, and name it.
        with (
            suppress(sqlite3.Error, PccError, OSError),
            closing(store.connect(patience=hooks.PATIENCE)) as db,
        ):
            session = self.session(db)
        if not session:
            return Place(self.directory, environment)
        environment[sessions.ID_VARIABLE] = session.id
        is_inside = files.is_within(self.directory, session.path) and os.path.isdir(self.directory)
        return Place(self.directory if is_inside else session.path, environment)
