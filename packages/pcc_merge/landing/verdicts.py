"""The stored verdict of each commit that was tested, from which a failing target is known."""

import time
from typing import NamedTuple

from pcc_common import notify
from pcc_common.caller import Caller
from pcc_common.output import Record
from pcc_common.settings.shared import RETENTION
from pcc_common.state import event_kinds, events
from pcc_common.system import clock, log
from pcc_common.vcs import git
from pcc_common.work import branches
from pcc_merge import tables

_SET_UP = "set-up "
"""How the failure of that step begins."""


class Stored(NamedTuple):
    tested: str
    """The commit."""
    method: str
    """Equal for runs with the same command, set-up and place."""
    target: str
    at: float
    log: str | None
    failure: str | None
    output: str | None

    @property
    def failed_in_set_up(self) -> bool:
        """That often has a cause outside the commit, such as a registry that was down."""
        return (self.failure or "").startswith(_SET_UP)

    @property
    def reason(self) -> str:
        """Say that this commit, the tip of its target, fails."""
        way_out = (
            "If the cause has passed, as with the network, land again."
            if self.failed_in_set_up
            else "Only work that makes it pass can land."
        )
        return (
            f"{self.target} fails by itself at {self.tested[:10]}: {self.failure}. "
            f"{way_out} See {self.log}"
        )


def store(caller: Caller, verdict: Stored) -> None:
    row = [caller.repo.key, *verdict]
    columns, marks = ", ".join(Stored._fields), ", ".join("?" * len(row))
    query = f"REPLACE INTO landing_verdicts (repo, {columns}) VALUES ({marks})"
    tables.of(caller).execute(query, row)


def of(caller: Caller, commit: str) -> list[Stored]:
    """Return the last verdict on COMMIT by each method, newest first."""
    columns = ", ".join(Stored._fields)
    query = f"SELECT {columns} FROM landing_verdicts WHERE repo = ? AND tested = ? ORDER BY at DESC"
    return [Stored(*row) for row in tables.of(caller).execute(query, [caller.repo.key, commit])]


def forget_failed_set_ups(caller: Caller, method: str, before: float) -> None:
    where = "repo = ? AND method = ? AND at < ? AND failure LIKE ?"
    query = f"DELETE FROM landing_verdicts WHERE {where}"
    tables.of(caller).execute(query, [caller.repo.key, method, before, f"{_SET_UP}%"])


def expire(caller: Caller) -> None:
    row = [caller.repo.key, time.time() - caller.config.get(RETENTION)]
    tables.of(caller).execute("DELETE FROM landing_verdicts WHERE repo = ? AND at < ?", row)


def announce_failing_target(caller: Caller, verdict: Stored) -> None:
    """Post an event and notify the person, once for each tip that fails."""
    key, text = caller.repo.key, log.printable(verdict.reason)
    data: event_kinds.TargetFailing = {"target": verdict.target, "commit": verdict.tested}
    once = f"target_failing:{verdict.tested}:{key}"
    if events.post(caller.db, key, event_kinds.TARGET_FAILING, text, data=data, once=once):
        notify.person(caller.config, text, verdict.target, caller.repo.root)


def failing_targets(caller: Caller) -> list[Record]:
    """Return a `failing_target` record for each target whose tip failed its last test."""
    query = "SELECT DISTINCT target FROM landing_verdicts WHERE repo = ? AND failure IS NOT NULL"
    found = []
    for (target,) in tables.of(caller).execute(query, [caller.repo.key]).fetchall():
        tips = branches.tips(caller.repo, target).values()
        last = max((v for tip in tips for v in of(caller, tip)), key=lambda v: v.at, default=None)
        # After a local fix, the remote-tracking branch may still be at the commit that failed.
        if last and last.failure and not _is_behind(caller, last.tested, next(iter(tips))):
            found.append(_record(caller, last._replace(target=target)))
    return found


def _is_behind(caller: Caller, commit: str, tip: str) -> bool:
    return commit != tip and git.is_ancestor(caller.repo.key, commit, tip)


def _record(caller: Caller, verdict: Stored) -> Record:
    return {
        "type": "failing_target",
        "repo": caller.repo.root,
        "target": verdict.target,
        "commit": verdict.tested,
        "reason": verdict.reason,
        "log": verdict.log,
        "output": verdict.output,
        "at": clock.stamp(verdict.at),
    }
