"""Whoever is behind an address: a workspace, its sessions, or a session that has no workspace."""

import os
from functools import cached_property

from pcc_common import agents
from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.state import hook_flags, sessions, workspaces
from pcc_common.state.sessions import Session
from pcc_common.state.store import Store


class Holder:
    def __init__(self, db: Store, address: str) -> None:
        known = sessions.with_address(db, address)
        self.address = address
        self.workspace = workspaces.by_id(db, address)
        self.live = [session for session in known if session.is_live]
        self.session = (self.live or known)[-1] if known else None
        named = self.workspace or self.session
        self.name = named.name if named else address
        self.path = named.path if named else ""

    @cached_property
    def acted_at(self) -> float:
        """Read once: a claim that was found lapsed must not revive half-way through a change."""
        return max((session.acted_at for session in self.live), default=0)

    @property
    def may_return(self) -> bool:
        return bool(self.live or (self.workspace and self.workspace.is_open))


def calling(caller: Caller, name: str | None) -> Holder | None:
    """Return the holder NAME, else the caller's session, else the caller's workspace."""
    db, key = caller.db, caller.repo.key
    if name is None:
        session = _linked(caller) or caller.session
        session = session and acting_in(db, session, caller.checkout.path)
        workspace = None if session else workspaces.at(db, key, caller.checkout.path)
    else:
        session, workspace = sessions.find(db, key, name), workspaces.find(db, key, name)
        if not session and not workspace:
            raise UsageError(
                f"there is no session or workspace named {name!r}. See `pcc list --all`.",
                code="not_found",
            )
        # An open workspace may have taken the name of a session that has ended.
        if session and workspace and workspace.is_open and not session.is_live:
            session = None
    if session:
        return Holder(db, session.address)
    return Holder(db, workspace.id) if workspace else None


def _linked(caller: Caller) -> Session | None:
    """Return the session of the plain agent whose shell this is: it may share its checkout."""
    if os.environ.get(sessions.ID_VARIABLE):
        return None
    for link in filter(None, (agents.hooks_of(name).link_in(os.environ) for name in agents.NAMES)):
        found = sessions.by_id(caller.db, hook_flags.session_of(link) or "")
        if found and found.repo == caller.repo.key and found.is_live:
            return found
    return None


def acting_in(db: Store, session: Session, checkout: str) -> Session:
    """Return SESSION, or the one that stands for its agent in CHECKOUT, a worktree that it made."""
    guests = sessions.guests(db, session) if checkout != session.path else []
    return next((guest for guest in guests if guest.path == checkout), session)


def required(caller: Caller, name: str | None) -> Holder:
    return calling(caller, name) or Holder(caller.db, caller.require_session().address)
