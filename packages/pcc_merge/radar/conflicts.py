"""A conflict between two names, and its record."""

import os
import time
from typing import TYPE_CHECKING, Any, NamedTuple

from pcc_common.output import Record
from pcc_common.system import clock, log, wording
from pcc_common.vcs.repos import Repo
from pcc_merge.inspection.findings import MIGRATION, Clash

if TYPE_CHECKING:
    from pcc_merge import resolver
    from pcc_merge.memory_repo import Workbench
    from pcc_merge.trial_merge import Trial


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
    problem: str | None = None
    """For what git merges cleanly: what is wrong with the result."""

    @property
    def key(self) -> tuple[str, ...]:
        return (self.path, *sorted(self.addresses))

    @property
    def with_target(self) -> bool:
        return len(self.addresses) < 2

    @property
    def subject(self) -> str:
        """What agents are told about once: the file, or a migration's folder and number."""
        is_migration = self.kind == MIGRATION
        return f"{os.path.dirname(self.path)}/{self.symbols[0]}" if is_migration else self.path


class Found(NamedTuple):
    """What a trial merge found in one file, whoever its sides are."""

    path: str
    kind: str
    symbols: list[str]
    resolvable: bool
    hunks: list[dict[str, Any]]
    problem: str | None = None

    def between(self, names: list[str], addresses: list[str]) -> Hit:
        what = (self.path, self.kind, self.symbols, self.resolvable)
        return Hit(addresses, names, *what, time.time(), self.hunks, self.problem)


def textual(trial: "Trial") -> list[Found]:
    """Return the conflicts that git found."""
    return [
        Found(c.path, c.kind, c.symbols, c.resolvable, list(map(_hunk, c.hunks)))
        for c in trial.conflicts
    ]


def inspected(bench: "Workbench", trial: "Trial", base: str, first: str) -> list[Found]:
    """Return the names and migrations that FIRST adds to BASE, and the trial adds again."""
    from pcc_merge.inspection import combined, diffs

    objects = diffs.Objects(bench.repo.key, bench.objects)
    second = objects.diff(first, trial.tree)
    for conflict in trial.conflicts:
        second.pop(conflict.path, None)
    by_path: dict[str, list[Clash]] = {}
    for clash in combined.clashes(objects, objects.diff(base, first), second) if second else ():
        by_path.setdefault(clash.path, []).append(clash)
    return [
        Found(
            *(path, clashes[0].kind, list(dict.fromkeys(clash.name for clash in clashes))),
            *(False, [], log.listed(clash.problem for clash in clashes)),
        )
        for path, clashes in by_path.items()
    ]


def _hunk(hunk: "resolver.Conflict") -> dict[str, Any]:
    return {
        "line": hunk.line,
        "symbol": hunk.symbol,
        "kind": hunk.kind,
        "resolvable": hunk.resolved,
        "base": hunk.base,
        "ours": hunk.ours,
        "theirs": hunk.theirs,
    }


def rows(hits: list[Hit]) -> list[Record]:
    """Return a table for a person: a row for each file, and one for all that pcc can settle."""
    by_path: dict[str, list[Hit]] = {}
    for hit in hits:
        by_path.setdefault(hit.path, []).append(hit)
    left = {
        path: hard
        for path, some in by_path.items()
        if (hard := [h for h in some if not h.resolvable])
    }
    table = [_row(path, some) for path, some in left.items()]
    if easy := [hit for hit in hits if hit.path not in left]:
        count = wording.counted(len(by_path) - len(left), "more file" if left else "file")
        table.append(_row(count, easy) | {"kind": None, "symbols": None})
    return table


def _row(path: str, hits: list[Hit]) -> Record:
    return {
        "type": "merge_conflict",
        "path": path,
        "between": log.listed(name for hit in hits for name in hit.between),
        "kind": log.listed(hit.kind for hit in hits),
        "symbols": log.listed(symbol for hit in hits for symbol in hit.symbols),
        "resolvable": hits[0].resolvable,
    }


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
        "problem": hit.problem,
        "seen_at": clock.stamp(hit.seen_at),
        **({"hunks": hit.hunks} if hunks else {}),
    }


def with_hunks(record: Record) -> str:
    """Return a heading, then each conflict as git would mark it."""
    from pcc_common import output

    first, second = record["between"]
    lines = [output.bold(log.printable(f"{record['path']}: {first}, {second} ({record['kind']})"))]
    lines += [log.printable(record["problem"])] if record["problem"] else []
    for hunk in record["hunks"]:
        notes = [f"line {hunk['line']}", hunk["symbol"], hunk["resolvable"] and "resolvable"]
        body = [f"@@ {', '.join(filter(None, notes))}", f"<<<<<<< {first}"]
        for side, mark in (("ours", "||||||| base"), ("base", "======="), ("theirs", "")):
            body += [*hunk[side].splitlines(), mark or f">>>>>>> {second}"]
        lines += [log.printable(line.expandtabs(4)) for line in body]
    return "\n".join(lines) + "\n"
