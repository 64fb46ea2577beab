"""An overview for a person: one row for each piece of work, then conflicts and open reviews."""

import os
import textwrap
from collections.abc import Iterator
from functools import partial

from pcc_common import output
from pcc_common.output import Record
from pcc_common.system import log
from pcc_common.terminal import layout
from pcc_common.terminal.layout import Cell
from pcc_front.status.overview import Overview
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


def _cell(text: str = "", colour: str | None = None, *, brief: str | None = None) -> Cell:
    return Cell(log.printable(text), partial(paint, colour=colour), brief and log.printable(brief))


def draw(overview: Overview) -> str:
    def of(kind: str) -> list[Record]:
        return [record for record in overview.records if record["type"] == kind]

    sessions, tasks, conflicts = of("session"), of("task"), of("merge_conflict")
    reviews = of("review")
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
        rows.append([_cell(), _cell(), _cell(), _cell(pull["branch"]), _cell(), _pull(pull)])

    waiting = sum(_state(session) == "needs you" for session in sessions)
    counts = [
        _count(len(sessions), "session"),
        _count(len(tasks), "task"),
        f"{len(parked)} parked" if parked else "",
        paint(f"{waiting} waiting for you" if waiting else "", "yellow"),
        paint(_count(len(reviews), "open review"), "yellow"),
        paint(_count(len(conflicts), "conflict"), "red"),
    ]
    summary = ", ".join(filter(None, counts)) or "nothing is running or parked"
    lines = [f"{paint(output.cell('repo', overview.root), 'bold')}: {summary}"]
    if rows:
        lines += ["", *_table([[_cell(head, "dim") for head in _HEADS], *rows])]
    if conflicts:
        heads = [_cell(head, "dim") for head in ("CONFLICT", "BETWEEN", "IN", "")]
        lines += ["", *_table([heads, *map(_conflict, conflicts)])]
    if reviews:
        heads = [_cell(head, "dim") for head in ("REVIEW", "FROM", "WHAT")]
        lines += ["", *_table([heads, *map(_review, reviews)])]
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
    name, branch, where = record["name"], record["branch"] or "", _where(record, root)
    # Where room is short, the branch and the folder need not repeat the name.
    folder = "" if os.path.basename(where) == name else output.brief_path(where)
    return [
        _cell(name, "bold"),
        _cell(f"{mark} {record.get('stage') or state}".replace("_", " "), colour),
        _cell(output.cell("at", since).removesuffix(" ago") if since else ""),
        _cell(branch, brief="" if branch == name else None),
        _work(record, work),
        _pull(pull) if pull else _cell(),
        _cell(str(record.get("port") or "")),
        _cell(where, "dim", brief=folder),
    ]


def _work(record: Record, work: Record) -> Cell:
    parts = [
        "missing" if work.get("reason") == "missing" and record is not work else "",
        f"mid-{work['operation']}" if work.get("operation") else "",
        f"{work['ahead']} ahead" if work.get("ahead") else "",
        f"{work['behind']} behind" if work.get("behind") else "",
        "dirty" if work.get("dirty") else "",
        "flagged" if record.get("flagged") else "",
    ]
    return _cell(", ".join(filter(None, parts)), "yellow" if record.get("flagged") else None)


def _pull(pull: Record) -> Cell:
    checks = pull["checks"] if pull["state"] in ("open", "draft") else None
    text = f"#{pull['number']} {pull['state']}" + (f", {checks}" if checks else "")
    return _cell(text, _CHECKS.get(checks or ""))


def _where(record: Record, root: str) -> str:
    if not record["path"]:
        return f"{record['provider']} box" if record.get("stage") and record["provider"] else ""
    if record["path"] == root:
        return "main checkout"
    return min(output.short_path(record["path"]), os.path.relpath(record["path"], root), key=len)


def _conflict(conflict: Record) -> list[Cell]:
    easy = conflict["resolvable"]
    return [
        _cell(conflict["path"], "yellow" if easy else "red"),
        _cell(" and ".join(conflict["between"])),
        _cell(", ".join(conflict["symbols"])),
        _cell("the resolver can settle it", "dim", brief="resolvable")
        if easy
        else _cell("needs a decision", brief="needs you"),
    ]


def _review(review: Record) -> list[Cell]:
    asker = review["session"] or review["task"] or review["box"] or ""
    what = textwrap.shorten(review["what"], 200, placeholder="…")
    return [_cell(review["id"], "yellow"), _cell(asker), _cell(what)]


def _table(rows: list[list[Cell]]) -> Iterator[str]:
    full = [row + [Cell()] * (len(rows[0]) - len(row)) for row in rows]
    for line in layout.lines(layout.without_empty_columns(full), layout.room() - 2):
        yield "  " + line
