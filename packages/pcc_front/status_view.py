"""An overview for a person: one row for each piece of work, then what is in conflict."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from pcc_common import log, output
from pcc_common.output import Record
from pcc_front.overview import Overview
from pcc_front.style import paint

_LOOKS = {
    "working": ("●", "green"),
    "idle": ("○", None),
    "needs you": ("!", "yellow"),
    "unknown": ("?", "dim"),
    "parked": ("·", "dim"),
    "queued": ("○", "dim"),
    "running": ("●", "cyan"),
    "succeeded": ("✓", "green"),
}
_CHECKS = {"passing": "green", "failing": "red", "pending": "yellow"}
_HEADS = ("NAME", "STATE", "FOR", "BRANCH", "WORK", "PULL REQUEST", "PORT", "WHERE")


class Cell(NamedTuple):
    text: str = ""
    colour: str | None = None


def draw(overview: Overview) -> str:
    def of(kind: str) -> list[Record]:
        return [record for record in overview.records if record["type"] == kind]

    sessions, tasks, conflicts = of("session"), of("task"), of("merge_conflict")
    workspaces = {workspace["path"]: workspace for workspace in of("workspace")}
    pulls = {pull["branch"]: pull for pull in of("pull_request")}
    live = {session["name"] for session in sessions}
    tasks = [task for task in tasks if task["name"] not in live]
    named = live | {task["name"] for task in tasks}
    parked = [workspace for workspace in workspaces.values() if workspace["name"] not in named]

    rows = []
    for record in (*sessions, *tasks, *parked):
        work = workspaces.get(record["path"], {})
        rows.append(_row(record, work, pulls.pop(record["branch"], None), overview.root))
    for pull in pulls.values():
        rows.append([Cell(), Cell(), Cell(), Cell(pull["branch"]), Cell(), _pull(pull)])

    waiting = sum(_state(session) == "needs you" for session in sessions)
    counts = [
        _count(len(sessions), "session"),
        _count(len(tasks), "task"),
        f"{len(parked)} parked" if parked else "",
        paint(f"{waiting} waiting for you" if waiting else "", "yellow"),
        paint(_count(len(conflicts), "conflict"), "red"),
    ]
    summary = ", ".join(filter(None, counts)) or "nothing is running or parked"
    lines = [f"{paint(output.cell('repo', overview.root), 'bold')}: {summary}"]
    if rows:
        lines += ["", *_table([[Cell(head, "dim") for head in _HEADS], *rows])]
    if conflicts:
        heads = [Cell(head, "dim") for head in ("CONFLICT", "BETWEEN", "IN", "")]
        lines += ["", *_table([heads, *map(_conflict, conflicts)])]
    return "\n".join(lines)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}" if number else ""


def _state(record: Record) -> str:
    if record["type"] == "workspace":
        return str(record["reason"] or "parked")
    return str(record["status"])


def _row(record: Record, work: Record, pull: Record | None, root: str) -> list[Cell]:
    state = _state(record)
    mark, colour = _LOOKS.get(state, ("✗", "red"))
    since = next(filter(None, map(record.get, ("activity_since", "ended_at", "started_at"))), None)
    return [
        Cell(record["name"], "bold"),
        Cell(f"{mark} {record.get('stage') or state}".replace("_", " "), colour),
        Cell(output.cell("at", since).removesuffix(" ago") if since else ""),
        Cell(record["branch"] or ""),
        _work(record, work),
        _pull(pull) if pull else Cell(),
        Cell(str(record.get("port") or "")),
        Cell(_where(record, root), "dim"),
    ]


def _work(record: Record, work: Record) -> Cell:
    parts = [
        f"{work['ahead']} ahead" if work.get("ahead") else "",
        f"{work['behind']} behind" if work.get("behind") else "",
        "dirty" if work.get("dirty") else "",
        "flagged" if record.get("flagged") else "",
    ]
    return Cell(", ".join(filter(None, parts)), "yellow" if record.get("flagged") else None)


def _pull(pull: Record) -> Cell:
    checks = pull["checks"] if pull["state"] in ("open", "draft") else None
    text = f"#{pull['number']} {pull['state']}" + (f", {checks}" if checks else "")
    return Cell(text, _CHECKS.get(checks or ""))


def _where(record: Record, root: str) -> str:
    if not record["path"]:
        return f"{record['provider']} box" if record.get("stage") and record["provider"] else ""
    if record["path"] == root:
        return "main checkout"
    return min(output.short_path(record["path"]), os.path.relpath(record["path"], root), key=len)


def _conflict(conflict: Record) -> list[Cell]:
    easy = conflict["resolvable"]
    return [
        Cell(conflict["path"], "yellow" if easy else "red"),
        Cell(" and ".join(conflict["between"])),
        Cell(", ".join(conflict["symbols"])),
        Cell("the resolver can settle it" if easy else "needs a decision", "dim" if easy else None),
    ]


def _table(rows: list[list[Cell]]) -> Iterator[str]:
    """The first row is the head. A column with nothing under its head is left out."""
    from tabulate import tabulate

    count = len(rows[0])
    rows = [row + [Cell()] * (count - len(row)) for row in rows]
    shown = [index for index in range(count) if any(row[index].text for row in rows[1:])]
    cells = [[paint(log.printable(row[i].text), row[i].colour) for i in shown] for row in rows]
    for line in tabulate(cells, tablefmt="plain", disable_numparse=True).splitlines():
        yield "  " + line.rstrip()
