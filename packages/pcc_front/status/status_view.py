"""An overview for a person: what needs them, then one row for each piece of work."""

import os
from functools import partial
from itertools import chain

from pcc_common import output
from pcc_common.output import Record
from pcc_common.overview import attention
from pcc_common.overview.work_rows import Row, of_type
from pcc_common.system import log
from pcc_common.system.wording import counted
from pcc_common.terminal import layout
from pcc_common.terminal.layout import Cell
from pcc_front.status import attention_view
from pcc_front.status.overview import Overview
from pcc_front.style import paint

_LOOKS = {
    "working": ("●", "green"),
    "idle": ("○", None),
    "needs you": ("!", "yellow"),
    "held": ("!", "yellow"),
    "unknown": ("?", "dim"),
    "parked": ("·", "dim"),
    "found": ("·", "dim"),
    "queued": ("○", "dim"),
    "skipped": ("·", "yellow"),
    "waiting to land": ("○", "cyan"),
    "target failing": ("·", "yellow"),
    "succeeded": ("✓", "green"),
}
_CHECKS = {"passing": "green", "failing": "red", "pending": "yellow"}
_HEADS = (
    "NAME",
    "STATE",
    "FOR",
    "BRANCH",
    "WORK",
    "PULL REQUEST",
    "PORT",
    "PANE",
    "WHERE",
    "ABOUT",
)


def _cell(text: str = "", colour: str | None = None, *, brief: str | None = None) -> Cell:
    return Cell(log.printable(text), partial(paint, colour=colour), brief and log.printable(brief))


def draw(overview: Overview) -> str:
    lines = [f"{paint(output.cell('repo', overview.root), 'bold')}: {_counts(overview)}"]
    if needs := of_type(overview.records, "attention"):
        lines += ["", *chain(*attention_view.entries(needs, reason_lines=3, most_alike=10))]
    pulls = {pull["branch"]: pull for pull in of_type(overview.records, "pull_request")}
    rows = [_row(row, pulls.pop(row.main["branch"], None), overview.root) for row in overview.rows]
    for pull in pulls.values():
        rows.append([_cell(), _cell(), _cell(), _cell(pull["branch"]), _cell(), _pull(pull)])
    if rows:
        full = [row + [Cell()] * (len(_HEADS) - len(row)) for row in rows]
        table = layout.without_empty_columns([[_cell(head, "dim") for head in _HEADS], *full])
        lines += ["", *(f"  {line}" for line in layout.lines(table, layout.room() - 2))]
    return "\n".join(lines)


def _counts(overview: Overview) -> str:
    sessions = sum(bool(row.session) for row in overview.rows)
    tasks = sum(bool(row.task and not row.session) for row in overview.rows)
    parked = len(overview.rows) - sessions - tasks
    needs = len(of_type(overview.records, "attention"))
    settled = len(attention.settled_files(overview.records))
    counts = (
        (needs, paint(f"{needs} {'needs' if needs == 1 else 'need'} you", "yellow")),
        (sessions, counted(sessions, "session")),
        (tasks, counted(tasks, "task")),
        (parked, f"{parked} parked"),
        (settled, f"{counted(settled, 'conflict')} that the resolver settles"),
    )
    return ", ".join(text for number, text in counts if number) or "nothing is running or parked"


def _row(row: Row, pull: Record | None, root: str) -> list[Cell]:
    mark, colour = _LOOKS.get(row.state, ("●", "cyan") if row.is_in_hand else ("✗", "red"))
    branch, where = row.main["branch"] or "", _where(row, root)
    # Where room is short, the branch and the folder need not repeat the name.
    folder = "" if os.path.basename(where) == row.name else output.brief_path(where)
    return [
        _cell(row.name, "bold"),
        _cell(f"{mark} {row.state}", colour),
        _cell(output.cell("at", row.since).removesuffix(" ago") if row.since else ""),
        _cell(branch, brief="" if branch == row.name else None),
        _work(row),
        _pull(pull) if pull else _cell(),
        _cell(str(row.session.get("port") or "")),
        _cell(row.session.get("pane") or "", "dim"),
        _cell(where, "dim", brief=folder),
        _cell(layout.shortened(row.about, 60), brief=layout.shortened(row.about, 24)),
    ]


def _work(row: Row) -> Cell:
    work, flagged = row.workspace, row.task.get("flagged")
    is_unlanded = row.failure if row.session else row.state == "succeeded" and work.get("ahead")
    parts = [
        "missing" if work.get("reason") == "missing" and row.state != "missing" else "",
        f"mid-{work['operation']}" if work.get("operation") and row.state[:4] != "mid-" else "",
        f"{work['ahead']} ahead" if work.get("ahead") else "",
        f"{work['behind']} behind" if work.get("behind") else "",
        "dirty" if work.get("dirty") else "",
        "flagged" if flagged else "",
        "not landed" if is_unlanded else "",
    ]
    return _cell(", ".join(filter(None, parts)), "yellow" if flagged else None)


def _pull(pull: Record) -> Cell:
    checks = pull["checks"] if pull["state"] in ("open", "draft") else None
    text = f"#{pull['number']} {pull['state']}" + (f", {checks}" if checks else "")
    return _cell(text, _CHECKS.get(checks or ""))


def _where(row: Row, root: str) -> str:
    if row.task.get("stage") and row.task["provider"] and not row.task["path"]:
        return f"{row.task['provider']} box"
    if not (path := row.main["path"]):
        return ""
    if path == root:
        return "main checkout"
    return min(output.short_path(path), os.path.relpath(path, root), key=len)
