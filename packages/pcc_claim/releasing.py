"""Giving claims up, and freeing another's."""

from collections.abc import Iterable

from pcc_claim import claims
from pcc_claim.claims import Claim
from pcc_claim.effective_claims import ClaimView, EffectiveClaim
from pcc_claim.holders import Holder
from pcc_claim.patterns import Pattern
from pcc_common.errors import Refused
from pcc_common.state import event_kinds
from pcc_common.system import log


def named(survey: ClaimView, pattern: Pattern, me: Holder) -> list[Claim]:
    """My claims on PATTERN or within it. Having none is no fault, unless it stays claimed."""
    near = survey.finder.overlapping(pattern)
    if found := [c for c in near if c.address == me.address and pattern.includes(c.pattern)]:
        return found
    for held in survey.standing(near):
        if held.holder.address == me.address and held.pattern.includes(pattern):
            raise Refused(
                f"{pattern.path} is part of your claim on {held.pattern.path}. Release that."
            )
        if held.holder.address != me.address and held.pattern.includes(pattern):
            raise Refused(f"{held.describe(pattern)} To free another's claim, pass --force.")
    return []


def release(survey: ClaimView, chosen: Iterable[Claim], me: Holder | None) -> list[EffectiveClaim]:
    """Remove CHOSEN, and tell each other holder what it lost."""
    by_holder: dict[str, dict[str, Claim]] = {}
    for claim in chosen:
        by_holder.setdefault(claim.address, {})[claim.pattern.key] = claim
    released = []
    with survey.db.transaction():
        for address, by_key in by_holder.items():
            lost = list(by_key.values())
            holder, name = survey.holder(lost[0]), me.name if me else None
            claims.remove(survey.db, lost)
            released += [EffectiveClaim(claim, holder) for claim in lost]
            if holder.may_return and (not me or address != me.address):
                paths = log.listed(claim.pattern.path for claim in lost)
                text = f"{name or 'A person'} freed your claim on {paths}. Others may now edit it."
                survey.tell(address, event_kinds.CLAIM_RELEASED, text, name, lost)
    return released
