"""The records that pcc-claim prints."""

from pcc_claim.effective_claims import EffectiveClaim
from pcc_claim.patterns import Pattern
from pcc_common.output import Record
from pcc_common.system import clock
from pcc_common.vcs.repos import Repo


def claim(repo: Repo, held: EffectiveClaim) -> Record:
    return {
        "type": "claim",
        "path": held.pattern.path,
        "mode": held.mode,
        "holder": held.holder.name,
        "session_id": held.holder.session.id if held.holder.session else None,
        "reason": held.reason,
        "automatic": bool(held.claim.automatic),
        "unlanded": held.unlanded,
        "claimed_at": clock.stamp(held.claim.claimed_at),
        "expires_at": clock.stamp(held.expires_at),
        "repo": repo.root,
    }


def conflict(repo: Repo, asked: Pattern, held: EffectiveClaim) -> Record:
    ours = {"type": "claim_conflict", "path": asked.path, "claimed": held.pattern.path}
    return claim(repo, held) | ours
