"""Before an agent writes a file: deny it, warn of it, or quietly claim it.

This runs before every edit. It starts no child unless it meets another's lapsed claim.
"""

import os
import sqlite3
import time
from collections.abc import Iterable

from pcc_claim import claims, holders
from pcc_claim.claims import ADVISORY, EXCLUSIVE, Claim
from pcc_claim.effective_claims import ClaimView, EffectiveClaim
from pcc_claim.settings import ENFORCE
from pcc_common import hooks
from pcc_common.agents.hook_events import HookEvent, Reply
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state import event_kinds, sessions, workspaces
from pcc_common.state.sessions import Session
from pcc_common.system import log
from pcc_common.vcs import repos
from pcc_common.vcs.repos import Checkout

MOST_NAMED = 5
"""Holders to name in one reply: it is paid for in the agent's context."""


def before_edit(caller: Caller, event: HookEvent) -> Reply | None:
    """Deny an edit if any of its files is refused. Otherwise claim them all, and warn of others."""
    if not event.paths:
        raise PccError("the agent's payload names no file.")
    edits = planned(caller, hooks.agent_session(caller, event), event.paths)
    if not edits:
        return None
    enforce = enforcement(caller)
    if enforce == "block" and (refusals := [found for edit in edits if (found := edit.refusal())]):
        return Reply(denial=said(refusals))
    told: list[str] = []
    for edit in edits:
        reader = edit.address or str(event.conversation)
        warnings = {} if enforce == "off" else edit.warnings(reader)
        told += warnings.values()
        try:
            edit.record(reader, list(warnings))
        except sqlite3.OperationalError as error:  # A locked store must not swallow the warning.
            log.fault("edit hook", error)
    if told and not event.takes_context:
        tell_later(edits, told)
        return None
    return Reply(context=said(told)) if told else None


def planned(caller: Caller, session: Session | None, paths: Iterable[str]) -> "list[Edit]":
    """Return an `Edit` for each of PATHS that is in the agent's repository."""
    home = repos.at(session.path) if session else repos.find(caller.directory)
    if not home:
        return []
    caller.checkout = home  # The agent may have left its repository with `cd`.
    view = ClaimView(caller)
    whole = (os.path.join(caller.directory, os.path.expanduser(path)) for path in paths)
    places = dict.fromkeys(found for path in whole if (found := view.paths.locate(path)))
    return [Edit(view, session, home, checkout, path) for checkout, path in places if path]


def tell_later(edits: "list[Edit]", sentences: list[str]) -> None:
    """Put SENTENCES in the inbox of the agent that made EDITS."""
    if address := edits[0].address:
        text = " ".join(sentences[:MOST_NAMED])
        met = [claim for edit in edits for claim in edit.others]
        edits[0].view.tell(address, event_kinds.CLAIM_WARNING, text, None, met)


class Edit:
    """The writing of one file by one agent."""

    def __init__(
        self,
        view: ClaimView,
        session: Session | None,
        home: Checkout,
        checkout: Checkout,
        path: str,
    ) -> None:
        self.view, self.db, self.checkout = view, view.db, checkout
        self.file = view.paths.file(path)
        self.session = session and holders.acting_in(self.db, session, checkout.path)
        self.home = home if self.session is session else checkout
        own = None if session else workspaces.at(self.db, home.repo.key, home.path)
        self.address = self.session.address if self.session else own.id if own else None
        # In a worktree that it made, an agent is not kept out by its own claims.
        mine = (self.address, session and session.address)
        self.near = claims.overlapping(self.db, view.repo.key, self.file)
        self.others = [claim for claim in self.near if claim.address not in mine]

    def refusal(self) -> str | None:
        if self._strays() and (owner := self._live_owner()):
            return self._wrong_checkout(f"the checkout of the session {owner}")
        if not (blocking := self.view.blocking(self.others)):
            return None
        held = blocking[0]
        return (
            f"{held.describe(self.file)} The file was not changed; do not change it by other "
            f"means. Work on something else, ask for it with {how_to_ask(held)}, or wait for "
            "it with the MCP tool claim_files or `pcc-claim add --wait 100 PATH`."
        )

    def warnings(self, reader: str) -> dict[str, str]:
        """Return what READER has not yet been told about this file, by its subject."""
        strays = self._strays()
        if not self.others and not strays:
            return {}
        told = self.told(reader)
        found = {}
        if strays and self.checkout.path not in told and (place := self._whose_checkout()):
            found[self.checkout.path] = self._wrong_checkout(place)
        news = [claim for claim in self.others if subject_of(claim) not in told]
        named = set()
        for held in self.view.conflicts(self.file, news, self.checkout.path):
            if held.holder.address not in named:
                named.add(held.holder.address)
                found[subject_of(held.claim)] = f"{held.describe(self.file)} {_advice(held)}"
        return found

    def told(self, reader: str) -> set[str]:
        """Return the subjects on which READER has been warned about this file."""
        query = "SELECT subject FROM claim_warnings WHERE reader = ? AND key = ?"
        return {row[0] for row in self.db.execute(query, [reader, os.fsencode(self.file.key)])}

    def record(self, reader: str, subjects: list[str]) -> None:
        """Claim the file for a live session, and note what READER has now been told."""
        name = self.session.name if self.session else None
        now, key = time.time(), self.file.key
        own = [c for c in self.near if c.address == self.address and c.pattern.key == key]
        is_held = any(not c.automatic or now - c.claimed_at < 60 for c in own)
        if (is_held or not name) and not subjects and not self.view.spent:
            return
        with self.db.transaction():
            claims.remove(self.db, self.view.spent)
            rows = [(reader, os.fsencode(key), subject, now) for subject in subjects]
            self.db.executemany("REPLACE INTO claim_warnings VALUES (?, ?, ?, ?)", rows)
            if name and self.address and not is_held:
                self._claim(name, self.address, now)

    def _claim(self, name: str, address: str, now: float) -> None:
        repo_key = self.view.repo.key
        # Read again under the lock: a subagent may have just claimed it exclusively.
        near = claims.overlapping(self.db, repo_key, self.file)
        self.view.supersede((claim for claim in near if claim.address != address), name)
        own = (c for c in near if c.address == address and c.pattern.key == self.file.key)
        if all(claim.automatic for claim in own):
            place = self.checkout.path
            claim = Claim(self.file, repo_key, address, place, ADVISORY, None, True, now, None)
            claims.put(self.db, claim)

    def _strays(self) -> bool:
        if os.path.samefile(self.checkout.path, self.home.path):
            return False
        # What its own checkout shares through a link, such as a .env, is the agent's to write.
        right, wrong = (os.path.join(c.path, self.file.path) for c in (self.home, self.checkout))
        return os.path.realpath(right) != wrong

    def _live_owner(self) -> str | None:
        found = sessions.live_in(self.db, self.view.repo.key, self.checkout.path)
        return found[0].name if found else None

    def _whose_checkout(self) -> str | None:
        """Say whose the checkout is, unless the agent may well have made it for itself."""
        if owner := self._live_owner():
            return f"the checkout of the session {owner}"
        if workspace := workspaces.at(self.db, self.view.repo.key, self.checkout.path):
            return f"the parked workspace {workspace.name}"
        return "the main checkout" if self.checkout.is_main else None

    def _wrong_checkout(self, place: str) -> str:
        wrong, right = (os.path.join(c.path, self.file.path) for c in (self.checkout, self.home))
        return f"{wrong} is in {place}, not in your own. Your copy is {right}: edit that instead."


def enforcement(caller: Caller) -> str:
    try:
        return caller.config.get(ENFORCE)
    except PccError as error:
        # The agent may be on its way to mend that very file, so nothing is denied meanwhile.
        log.fault("edit hook", error)
        return "warn"


def subject_of(claim: Claim) -> str:
    """Return what a warning is about. A holder gets a second only if it has gone exclusive."""
    return f"{claim.address} {claim.mode}"


def how_to_ask(held: EffectiveClaim) -> str:
    """Name both ways: a command cannot write to pcc's store from inside an agent's sandbox."""
    return f"the MCP tool send_message or `pcc-session send --to {held.holder.name} TEXT`"


def _advice(held: EffectiveClaim) -> str:
    if held.unlanded:
        return f"Yours may conflict with them: see `pcc-session diff {held.holder.name}`."
    care = "Leave it alone if you can" if held.mode == EXCLUSIVE else "Keep your change small"
    return f"{care}, or agree on it with {how_to_ask(held)}."


def said(sentences: list[str]) -> str:
    lines = [f"pcc: {log.printable(sentence)}" for sentence in sentences[:MOST_NAMED]]
    if len(sentences) > MOST_NAMED:
        lines.append(f"pcc: and {len(sentences) - MOST_NAMED} more: see `pcc-claim list`.")
    return "\n".join(lines)
