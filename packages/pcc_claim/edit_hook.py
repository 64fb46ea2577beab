"""Before an agent writes a file: deny it, warn of it, or quietly claim it.

This runs before every edit. It starts no child unless it meets another's lapsed claim.
"""

import os
import sqlite3
import time

from pcc_claim import claims
from pcc_claim.claims import ADVISORY, EXCLUSIVE, Claim
from pcc_claim.effective_claims import ClaimView, EffectiveClaim
from pcc_claim.patterns import Pattern
from pcc_claim.settings import ENFORCE
from pcc_common import hooks
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state import sessions, workspaces
from pcc_common.system import log
from pcc_common.vcs import repos
from pcc_common.vcs.repos import Checkout

MOST_NAMED = 5
"""Holders to name in one reply: it is paid for in the agent's context."""


def before_edit(caller: Caller, payload: hooks.Payload) -> hooks.Reply | None:
    path = os.path.join(caller.directory, _path_in(payload))
    session = hooks.agent_session(caller)
    home = repos.at(session.path) if session else repos.find(caller.directory)
    if not home:
        return None
    caller.checkout = home  # The agent may have left its repository with `cd`.
    survey = ClaimView(caller)
    if not (found := survey.paths.locate(path)) or not found[1]:
        return None
    own = None if session else workspaces.at(caller.db, home.repo.key, home.path)
    address = session.address if session else own.id if own else None
    edit = Edit(survey, address, found[0], survey.paths.file(found[1]))
    enforce = _enforcement(caller)
    if enforce == "block" and (refusal := edit.refusal(home)):
        decision = {"permissionDecision": "deny", "permissionDecisionReason": _said([refusal])}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
    reader = address or str(payload.get("session_id"))
    warnings = {} if enforce == "off" else edit.warnings(home, reader)
    try:
        edit.record(session.name if session else None, reader, list(warnings))
    except sqlite3.OperationalError as error:  # A locked store must not swallow the warning.
        log.fault("edit hook", error)
    return hooks.context("PreToolUse", _said(list(warnings.values()))) if warnings else None


class Edit:
    def __init__(self, survey: ClaimView, address: str | None, checkout: Checkout, file: Pattern):
        self.survey = survey
        self.db = survey.db
        self.address = address
        self.checkout = checkout
        self.file = file
        self.near = claims.overlapping(self.db, survey.repo.key, file)
        self.others = [claim for claim in self.near if claim.address != address]

    def refusal(self, home: Checkout) -> str | None:
        if self._strays_from(home) and (owner := self._live_owner()):
            return self._wrong_checkout(home, f"the checkout of the session {owner}")
        if not (blocking := self.survey.blocking(self.others)):
            return None
        held = blocking[0]
        return (
            f"{held.describe(self.file)} The file was not changed; do not change it by other "
            f"means. Work on something else, ask for it with {_how_to_ask(held)}, or wait for "
            "it with `pcc-claim add --wait 100 PATH`."
        )

    def warnings(self, home: Checkout, reader: str) -> dict[str, str]:
        """What READER has not yet been told about this file, by its subject."""
        strays = self._strays_from(home)
        if not self.others and not strays:
            return {}
        query = "SELECT subject FROM claim_warnings WHERE reader = ? AND key = ?"
        told = {row[0] for row in self.db.execute(query, [reader, os.fsencode(self.file.key)])}
        found = {}
        if strays and self.checkout.path not in told and (place := self._whose_checkout()):
            found[self.checkout.path] = self._wrong_checkout(home, place)
        news = [claim for claim in self.others if _subject(claim) not in told]
        named = set()
        for held in self.survey.conflicts(self.file, news, self.checkout.path):
            if held.holder.address not in named:
                named.add(held.holder.address)
                found[_subject(held.claim)] = f"{held.describe(self.file)} {_advice(held)}"
        return found

    def record(self, name: str | None, reader: str, subjects: list[str]) -> None:
        """Claim the file for the live session NAME, and note what READER has now been told."""
        now, key = time.time(), self.file.key
        own = [c for c in self.near if c.address == self.address and c.pattern.key == key]
        is_held = any(not c.automatic or now - c.claimed_at < 60 for c in own)
        if (is_held or not name) and not subjects and not self.survey.spent:
            return
        with self.db.transaction():
            claims.remove(self.db, self.survey.spent)
            rows = [(reader, os.fsencode(key), subject, now) for subject in subjects]
            self.db.executemany("REPLACE INTO claim_warnings VALUES (?, ?, ?, ?)", rows)
            if name and self.address and not is_held:
                self._claim(name, self.address, now)

    def _claim(self, name: str, address: str, now: float) -> None:
        repo_key = self.survey.repo.key
        # Read again under the lock: a subagent may have just claimed it exclusively.
        near = claims.overlapping(self.db, repo_key, self.file)
        self.survey.supersede((claim for claim in near if claim.address != address), name)
        own = (c for c in near if c.address == address and c.pattern.key == self.file.key)
        if all(claim.automatic for claim in own):
            place = self.checkout.path
            claim = Claim(self.file, repo_key, address, place, ADVISORY, None, True, now, None)
            claims.put(self.db, claim)

    def _strays_from(self, home: Checkout) -> bool:
        if os.path.samefile(self.checkout.path, home.path):
            return False
        # What its own checkout shares through a link, such as a .env, is the agent's to write.
        right, wrong = (os.path.join(c.path, self.file.path) for c in (home, self.checkout))
        return os.path.realpath(right) != wrong

    def _live_owner(self) -> str | None:
        found = sessions.live_in(self.db, self.survey.repo.key, self.checkout.path)
        return found[0].name if found else None

    def _whose_checkout(self) -> str | None:
        """None for a worktree that the agent may well have made for itself."""
        if owner := self._live_owner():
            return f"the checkout of the session {owner}"
        if workspace := workspaces.at(self.db, self.survey.repo.key, self.checkout.path):
            return f"the parked workspace {workspace.name}"
        return "the main checkout" if self.checkout.is_main else None

    def _wrong_checkout(self, home: Checkout, place: str) -> str:
        wrong, right = (os.path.join(c.path, self.file.path) for c in (self.checkout, home))
        return f"{wrong} is in {place}, not in your own. Your copy is {right}: edit that instead."


def _path_in(payload: hooks.Payload) -> str:
    given = payload.get("tool_input")
    path = given.get("file_path", given.get("notebook_path")) if isinstance(given, dict) else None
    if not isinstance(path, str):
        raise PccError("the agent's payload names no file.")
    return os.path.expanduser(path)


def _enforcement(caller: Caller) -> str:
    try:
        return caller.config.get(ENFORCE)
    except PccError as error:
        # The agent may be on its way to mend that very file, so nothing is denied meanwhile.
        log.fault("edit hook", error)
        return "warn"


def _subject(claim: Claim) -> str:
    """A holder is worth a second warning only if it has since made its claim exclusive."""
    return f"{claim.address} {claim.mode}"


def _how_to_ask(held: EffectiveClaim) -> str:
    return f"`pcc-session send --to {held.holder.name} TEXT`"


def _advice(held: EffectiveClaim) -> str:
    if held.unlanded:
        return f"Yours may conflict with them: see `pcc-session diff {held.holder.name}`."
    care = "Leave it alone if you can" if held.mode == EXCLUSIVE else "Keep your change small"
    return f"{care}, or agree on it with {_how_to_ask(held)}."


def _said(sentences: list[str]) -> str:
    lines = [f"pcc: {log.printable(sentence)}" for sentence in sentences[:MOST_NAMED]]
    if len(sentences) > MOST_NAMED:
        lines.append(f"pcc: and {len(sentences) - MOST_NAMED} more: see `pcc-claim list`.")
    return "\n".join(lines)
