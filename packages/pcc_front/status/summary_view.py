"""A period for a person, on one screen. What needs them is last, next to the prompt."""

import shlex
import textwrap
from collections import Counter
from itertools import chain
from typing import NamedTuple

from pcc_common import output
from pcc_common.output import Record
from pcc_common.overview.period import Period, mended
from pcc_common.system import clock, log
from pcc_common.system.wording import counted, dollars
from pcc_common.terminal import layout
from pcc_common.vcs import commits, repos
from pcc_front.status import attention_view
from pcc_front.style import paint

_CAUSES = {"conflict": "a conflict", "tests_failed": "failing tests", "blocked": "findings"}
_PLACES = {"box": "in a box", "workspace": "in its workspace"}
_WIDEST = 160


class _Section(NamedTuple):
    title: str
    entries: list[list[str]]
    rest: str
    """The command that shows the entries for which there is no room."""


def draw(period: Period, span: float, height: int) -> str:
    """Shorten the picture step by step, until it has at most HEIGHT lines."""
    head = _head(period, span)
    room = height - len(head)
    for brevity in range(3):
        sections = _sections(period, brevity)
        if sum(2 + sum(map(len, section.entries)) for section in sections) <= room:
            break
    room -= 2 * len(sections)
    # The smaller sections come whole, and the larger ones share what is left.
    shown = {}
    for done, section in enumerate(sorted(sections, key=lambda s: sum(map(len, s.entries)))):
        shown[section.title] = _within(section, room // (len(sections) - done))
        room -= len(shown[section.title])
    parts = (["", paint(section.title, "bold"), *shown[section.title]] for section in sections)
    return "\n".join(chain(head, *parts))


def _within(section: _Section, room: int) -> list[str]:
    if len(lines := list(chain(*section.entries))) <= room:
        return lines
    kept = len(section.entries) - 1
    while kept > 1 and sum(map(len, section.entries[:kept])) >= room:
        kept -= 1
    more = f"  … and more: {paint(section.rest, 'cyan')}"
    return [*chain(*section.entries[:kept]), more] if kept else lines


def _head(period: Period, span: float) -> list[str]:
    totals = period.totals
    needs = totals["needs_you"]
    counts = (
        f"{totals['landed'] or 'nothing'} landed",
        totals["repaired"] and f"{totals['repaired']} repaired",
        paint(f"{needs} {'needs' if needs == 1 else 'need'} you", "yellow")
        if needs
        else "nothing needs you",
    )
    where = paint(output.cell("repo", totals["repo"]), "bold")
    lines = [f"{where}, the last {clock.span(span)}: {', '.join(filter(None, counts))}"]
    if period.tasks or totals["cost_usd"]:
        landed = {one["workspace_id"] for one in period.landed}
        ends = Counter(_outcome(task, task["workspace_id"] in landed) for task in period.tasks)
        ended = ", ".join(f"{number} {outcome}" for outcome, number in ends.most_common())
        spent = f"{clock.span(totals['duration_seconds'])}, {dollars(totals['cost_usd'])}"
        lines.append(
            f"{counted(totals['tasks'], 'task')} in {spent}" + (f": {ended}" if ended else "")
        )
    return lines


def _outcome(task: Record, has_landed: bool) -> str:
    if has_landed:
        return "landed"
    if task["status"] != "succeeded":
        return str(task["status"]).replace("_", " ")
    if task["landing"] == "pr_open":
        return "in a pull request"
    return "not landed" if task["path"] else "changed nothing"


def _sections(period: Period, brevity: int) -> list[_Section]:
    """With more BREVITY, landings are only named, and then reasons get one line."""
    guessed = [one for one in period.landed if one["guesses"]]
    needs = attention_view.entries(period.needs, reason_lines=1 if brevity > 1 else 2, most_alike=3)
    landed = _names(period.landed) if brevity else _landed(period)
    sections = [
        _Section("Landed", landed, "pcc merge landings"),
        _Section(
            "Repairs", [_repair(one, brevity) for one in period.repairs], "pcc task repair --list"
        ),
        _Section("Guesses about order", _guesses(guessed), "pcc merge landings --guesses"),
        _Section("Needs you", needs, "pcc status"),
    ]
    return [section for section in sections if section.entries]


def _landed(period: Period) -> list[list[str]]:
    titles = {task["workspace_id"]: task["title"] for task in period.tasks}
    repo = repos.require(period.totals["repo"]).repo
    subjects = commits.subjects(repo, (one["commit"] for one in period.landed))
    rows = layout.aligned(
        [
            log.printable(one["name"]),
            output.cell("at", one["at"]),
            "flaky" * bool(one["flaky"]) or "untested" * (not one["test"]),
            log.printable(titles.get(one["workspace_id"]) or subjects.get(one["commit"], "")),
        ]
        for one in period.landed
    )
    return [[f"  {paint('✓', 'green')} {_cut(row, 4)}"] for row in rows]


def _names(landed: list[Record]) -> list[list[str]]:
    if not landed:
        return []
    width = max(min(layout.room(), _WIDEST) - 4, 20)
    names = [log.printable(one["name"]) + " (flaky)" * bool(one["flaky"]) for one in landed]
    for most in range(min(len(names), width), 0, -1):
        lines = textwrap.wrap(log.listed(names, most), width, break_on_hyphens=False)
        if len(lines) <= 2:
            break
    return [[f"  {paint('✓', 'green')} {lines[0]}", *(f"    {line}" for line in lines[1:])]]


def _repair(repair: Record, brevity: int) -> list[str]:
    cause = _CAUSES.get(repair["cause"], repair["cause"].replace("_", " "))
    by = f"by {repair['agent']} {_PLACES.get(repair['how'], '')}" if repair["agent"] else ""
    is_good = mended(repair)
    files = f": {log.listed(repair['files'], 3)}" if repair["files"] else ""
    how = {
        "repaired": f"mended {by}".strip() + files if is_good else f"a try {by} did not help",
        "running": "being repaired",
        "told": "its agent was told",
    }.get(repair["status"], f"{repair['status']}: {repair['reason']}")
    mark = paint("✓", "green") if is_good else paint("·", "dim")
    text = log.printable(f"{repair['name']}  {cause}, {how}")
    lines = [f"  {mark} {_cut(text, 4)}"]
    if is_good and repair["summary"] and not brevity:
        lines.append(f"    {paint(_cut(log.printable(repair['summary']), 4), 'dim')}")
    return lines + ([_command(repair["diff"])] if repair["diff"] else [])


def _guesses(landings: list[Record]) -> list[list[str]]:
    """Return an entry that says where the resolver chose an order for both sides' lines."""
    if not landings:
        return []
    places = (
        f"{g['path']}:{g['line']} ({one['name']})" for one in landings for g in one["guesses"]
    )
    names = list(dict.fromkeys(one["name"] for one in landings))
    show = shlex.join(["pcc", "merge", "landings", "--guesses", *names * (len(names) < 4)])
    return [[f"  ? {_cut(log.printable(log.listed(places, 3)), 4)}", _command(show)]]


def _command(command: str) -> str:
    return "    " + paint(f"$ {log.printable(command)}", "cyan")


def _cut(text: str, margin: int) -> str:
    return layout.shortened(text, min(layout.room(), _WIDEST) - margin)
