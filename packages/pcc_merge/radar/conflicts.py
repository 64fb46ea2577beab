"""A conflict between two names, and its record."""

import time
from typing import Any, NamedTuple

from pcc_common.output import Record
from pcc_common.system import clock
from pcc_common.vcs.repos import Repo
from pcc_merge.trial_merge import Conflict


class Hit(NamedTuple):
    addresses: list[str]
    """Of the checkouts that it concerns: two, or one if the other side is its target."""
    between: list[str]
    path: str
    kind: str
    symbols: list[str]
    resolvable: bool
    seen_at: float
    hunks: list[dict[str, Any]]

    @property
    def key(self) -> tuple[str, ...]:
        return (self.path, *sorted(self.addresses))

    @property
    def with_target(self) -> bool:
        return len(self.addresses) < 2

    def __str__(self) -> str:
        notes = [*self.symbols, *(["the resolver can settle it"] if self.resolvable else [])]
        return f"{self.path} ({'; '.join(notes)})" if notes else self.path


def of(conflict: Conflict, between: list[str], addresses: list[str]) -> Hit:
    hunks = [
        {
            "line": hunk.line,
            "symbol": hunk.symbol,
            "kind": hunk.kind,
            "resolvable": hunk.resolved,
            "base": hunk.base,
            "ours": hunk.ours,
            "theirs": hunk.theirs,
        }
        for hunk in conflict.hunks
    ]
    what = (conflict.path, conflict.kind, conflict.symbols, conflict.resolvable)
    return Hit(addresses, between, *what, time.time(), hunks)


def record(repo: Repo, hit: Hit, *, hunks: bool) -> Record:
    return {
        "type": "merge_conflict",
        "repo": repo.root,
        "path": hit.path,
        "between": hit.between,
        "with_target": hit.with_target,
        "kind": hit.kind,
        "symbols": hit.symbols,
        "resolvable": hit.resolvable,
        "seen_at": clock.stamp(hit.seen_at),
        **({"hunks": hit.hunks} if hunks else {}),
    }


def with_hunks(record: Record) -> str:
    """For a person: the heading, then each conflict as git would mark it."""
    from pcc_common import output
    from pcc_common.system import log

    first, second = record["between"]
    lines = [output.bold(log.printable(f"{record['path']}: {first}, {second} ({record['kind']})"))]
    for hunk in record["hunks"]:
        notes = [f"line {hunk['line']}", hunk["symbol"], hunk["resolvable"] and "resolvable"]
        body = [f"@@ {', '.join(filter(None, notes))}", f"<<<<<<< {first}"]
        for side, mark in (("ours", "||||||| base"), ("base", "======="), ("theirs", "")):
            body += [*hunk[side].splitlines(), mark or f">>>>>>> {second}"]
        lines += [log.printable(line.expandtabs(4)) for line in body]
    return "\n".join(lines) + "\n"
