"""`attention` records for a person: who, why, and below that the command to run."""

import textwrap
from itertools import groupby

from pcc_common import output
from pcc_common.output import Record
from pcc_common.system import log
from pcc_common.terminal import layout
from pcc_front.style import paint

_WIDEST_NAME = 24
_NARROWEST_REASON = 30
_LONGEST_REASON = 600


def entries(records: list[Record], *, reason_lines: int, most_alike: int) -> list[list[str]]:
    """Return the lines for each next step. Of neighbours that share one, MOST_ALIKE are shown."""
    margin = min(max((len(record["name"]) for record in records), default=0), _WIDEST_NAME) + 6
    found = []
    for command, group in groupby(records, key=lambda record: record["next"]):
        alike = list(group)
        shown = alike if len(alike) <= most_alike + 1 else alike[:most_alike]
        lines = [line for record in shown for line in _lines(record, margin, reason_lines)]
        if left := len(alike) - len(shown):
            lines.append(f"    … and {left} more, with the same next step")
        found.append([*lines, " " * margin + paint(f"$ {log.printable(command)}", "cyan")])
    return found


def _lines(record: Record, margin: int, most: int) -> list[str]:
    colour = "yellow" if record["kind"] in ("agent_waiting", "review", "takeover") else "red"
    name = log.printable(record["name"])
    gap = " " * max(margin - len(name) - 4, 2)
    age = output.cell("at", record["since"]).removesuffix(" ago") if record["since"] else ""
    room = layout.room() - len(f"  ! {name}{gap}  {age}")
    first, *rest = _folded(
        record["reason"], max(min(room, _LONGEST_REASON), _NARROWEST_REASON), most
    )
    line = f"  {paint('!', colour)} {paint(name, 'bold')}{gap}{first}  {paint(age, 'dim')}"
    return [line.rstrip(), *(" " * margin + line for line in rest)]


def _folded(text: str, width: int, most: int) -> list[str]:
    return textwrap.wrap(
        log.printable(text),
        width,
        max_lines=most,
        placeholder=" …",
        break_long_words=False,
        break_on_hyphens=False,
    ) or [""]
