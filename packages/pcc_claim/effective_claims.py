"""What claims are worth now. That follows from their holders' state, so nothing has to expire them.

A claim stands as it was taken while its holder is live and within its time to live. After that it
has lapsed: it is advisory, and covers only the files that were really changed and have not landed.
"""

import time
from collections.abc import Iterable

from pcc_claim import claims
from pcc_claim.claims import ADVISORY, EXCLUSIVE, Claim
from pcc_claim.holders import Holder
from pcc_claim.paths import Paths
from pcc_claim.patterns import FILE, Pattern, stems_above
from pcc_common.caller import Caller
from pcc_common.state import event_kinds
from pcc_common.system import log

EDIT_SETTLES = 600
"""Seconds for which an edit's own claim is believed. It may have been refused, undone or landed."""


class EffectiveClaim:
    """A claim as it counts now."""

    def __init__(self, claim: Claim, holder: Holder, changed: Pattern | None = None) -> None:
        self.claim = claim
        self.holder = holder
        self.pattern = changed or claim.pattern
        self.unlanded = bool(changed) and not holder.live
        self.mode = ADVISORY if changed else claim.mode
        self.reason = f"unlanded in {holder.name}" if self.unlanded else claim.reason
        self.expires_at = None if changed else _expiry(claim, holder)

    def describe(self, asked: Pattern) -> str:
        """Return a sentence about this claim, for whoever asked about ASKED."""
        name, path = self.holder.name, self.pattern.path
        if self.unlanded:
            return f"{path} has changes that are unlanded in {name}."
        if self.claim.automatic:
            return f"{path} is also being edited by {name}."
        how = " exclusively" if self.mode == EXCLUSIVE else ""
        why = f" (reason: {self.reason})" if self.reason else ""
        through = "" if self.pattern.key == asked.key else f", as {path}"
        if through and asked.kind != FILE:
            return f"{asked.path} overlaps {path}, which is claimed{how} by {name}{why}."
        return f"{asked.path} is claimed{how} by {name}{through}{why}."


class ClaimView:
    """One look at a repository's claims. It remembers what it learns, so do not keep it long."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self.db = caller.db.require(claims.SCHEMA)
        self.repo = caller.repo
        self.paths = Paths(self.repo)
        self.spent: list[Claim] = []
        """Those met so far that count for nothing, and never will again."""
        self.finder = claims.Finder(self.db, self.repo.key)
        self._holders: dict[str, Holder] = {}
        self._changes: dict[tuple[str, str], dict[str, list[Pattern]] | None] = {}

    def holder(self, claim: Claim) -> Holder:
        if claim.address not in self._holders:
            self._holders[claim.address] = Holder(self.db, claim.address)
        return self._holders[claim.address]

    def others(self, pattern: Pattern, me: Holder | None) -> list[Claim]:
        found = self.finder.overlapping(pattern)
        return [claim for claim in found if not me or claim.address != me.address]

    def exclusives(self, patterns: list[Pattern], me: Holder) -> list[tuple[Pattern, Claim]]:
        """Others' exclusive claims, lapsed ones too, each with a pattern that it overlaps."""
        finder = claims.Finder(self.db, self.repo.key, EXCLUSIVE)
        found = ((pattern, claim) for pattern in patterns for claim in finder.overlapping(pattern))
        return [(pattern, claim) for pattern, claim in found if claim.address != me.address]

    def in_force(self, claim: Claim) -> bool:
        holder = self.holder(claim)
        expiry = _expiry(claim, holder)
        if claim.automatic:
            expiry = claim.claimed_at + EDIT_SETTLES
        return bool(holder.live) and (expiry is None or time.time() < expiry)

    def blocking(self, among: Iterable[Claim]) -> list[EffectiveClaim]:
        """Return the exclusive claims in force. It runs no git, so is safe in a transaction."""
        exclusive = (claim for claim in among if claim.mode == EXCLUSIVE)
        return [EffectiveClaim(c, self.holder(c)) for c in exclusive if self.in_force(c)]

    def standing(self, among: Iterable[Claim]) -> list[EffectiveClaim]:
        """Return one for each holder and path, exclusive ones first. A lapsed claim needs git."""
        found: dict[tuple[str, str], EffectiveClaim] = {}
        for claim in among:
            holder = self.holder(claim)
            if self.in_force(claim):
                found[claim.address, claim.pattern.key] = EffectiveClaim(claim, holder)
                continue
            changed = self._changed_under(claim)
            if changed is None:
                continue
            for file in changed:
                found.setdefault((claim.address, file.key), EffectiveClaim(claim, holder, file))
            if not changed and (claim.automatic or not holder.may_return):
                self.spent.append(claim)
        return sorted(found.values(), key=lambda s: (s.mode != EXCLUSIVE, s.pattern.key))

    def conflicts(
        self, pattern: Pattern, among: Iterable[Claim], checkout: str
    ) -> list[EffectiveClaim]:
        """Return the claims that someone who works on PATTERN in CHECKOUT should know of."""
        # What an ended session left in this very checkout is there to be seen.
        apart = (c for c in among if c.checkout != checkout or self.holder(c).live)
        return [found for found in self.standing(apart) if found.pattern.overlaps(pattern)]

    def supersede(self, among: Iterable[Claim], taker: str) -> None:
        """Keep lapsed exclusive claims from coming back into force, now that TAKER has moved in."""
        for claim in {(c.address, c.pattern.key): c for c in among}.values():
            if claim.mode != EXCLUSIVE or self.in_force(claim):
                continue
            claims.put(self.db, claim._replace(mode=ADVISORY))
            if self.holder(claim).may_return:
                text = (
                    f"Your exclusive claim on {claim.pattern.path} lapsed while you were away, "
                    f"and {taker} has claimed there since. Yours is now advisory."
                )
                self.tell(claim.address, event_kinds.CLAIM_LAPSED, text, taker, [claim])

    def tell(
        self,
        to: str,
        kind: "event_kinds.Kind[event_kinds.Paths]",
        text: str,
        sender: str | None,
        lost: list[Claim],
    ) -> None:
        from pcc_common.state import events

        data: event_kinds.Paths = {"paths": [claim.pattern.path for claim in lost]}
        text = log.printable(text)
        events.post(self.db, self.repo.key, kind, text, to=to, sender=sender, data=data)

    def _changed_under(self, claim: Claim) -> list[Pattern] | None:
        """Return the unlanded files under CLAIM, or None if its checkout cannot be read."""
        place = claim.address, claim.checkout
        if place not in self._changes:
            self._changes[place] = self._changes_by_stem(self.holder(claim), claim.checkout)
        if (under := self._changes[place]) is None:
            return None
        return [file for file in under.get(claim.pattern.stem, []) if file.overlaps(claim.pattern)]

    def _changes_by_stem(self, holder: Holder, checkout: str) -> dict[str, list[Pattern]] | None:
        from pcc_claim import unlanded
        from pcc_common.vcs.git import GitError

        try:
            paths = unlanded.paths(self.caller, holder, checkout)
        except GitError as error:
            log.say(f"the lapsed claims of {holder.name} are left out: {error}")
            return None
        under: dict[str, list[Pattern]] = {}
        for file in map(self.paths.file, paths):
            for stem in stems_above(file.key):
                under.setdefault(stem, []).append(file)
        return under


def _expiry(claim: Claim, holder: Holder) -> float | None:
    return None if claim.ttl is None else max(claim.claimed_at, holder.acted_at) + claim.ttl
