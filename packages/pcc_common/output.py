"""Records on stdout: a table for a person, JSON lines for a program."""

import json
import os
import stat
import sys
import time
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from pcc_common.system import clock, log, wording

Record = dict[str, Any]
Columns = Mapping[str, Sequence[str]]
"""For each type of record, the fields that its table shows."""


def write(text: str) -> None:
    # A byte that is not UTF-8 leaves as the byte that it was.
    sys.stdout.buffer.write(text.encode(errors="surrogateescape") + b"\n")
    sys.stdout.buffer.flush()


def reader_has_gone(within: float = 0) -> bool:
    """Whether stdout's reader has closed it. A verb that follows would learn this only on news."""
    import select

    watch = select.poll()
    # macOS reports a hang-up only when asked to, and cannot poll a terminal.
    if sys.platform == "linux" or stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode):
        watch.register(sys.stdout, select.POLLHUP)
    return bool(watch.poll(within * 1000))


def as_json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace").decode()


def as_field(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else as_json(value)


def as_tables(records: Sequence[Record], columns: Columns) -> str:
    """Return one table for each type of record."""
    from pcc_common.terminal import layout

    drawn = []
    for kind in dict.fromkeys(record["type"] for record in records):
        rows = [record for record in records if record["type"] == kind]
        names = columns.get(kind) or [name for name in rows[0] if name not in ("type", "repo")]
        names = [name for name in names if any(row.get(name) is not None for row in rows)]
        grid = [[layout.Cell(_head(name), bold) for name in names]]
        for row in rows:
            texts = {name: cell(name, row.get(name)) for name in names}
            grid.append([layout.Cell(text, brief=_brief(n, text)) for n, text in texts.items()])
        drawn.append("\n".join(layout.lines(grid, layout.room())))
    return "\n\n".join(drawn)


def _head(name: str) -> str:
    """Return a field's column head, less the unit, which each cell shows."""
    name = name.replace("duration_seconds", "duration").replace("_seconds", "_time")
    for suffix in ("_at", "_usd", "_bytes"):
        name = name.removesuffix(suffix)
    return "SINCE" if name.endswith("_since") else name.replace("_", " ").upper()


def _brief(name: str, text: str) -> str | None:
    is_folder = name in ("path", "repo") and text.startswith(("/", "~/"))
    return brief_path(text) if is_folder else None


def as_row(record: Record, columns: Columns) -> str:
    """Return a record as one line, for a stream whose widths cannot be known."""
    names = columns.get(record["type"]) or [name for name in record if name not in ("type", "repo")]
    return "  ".join(cell(name, record[name]) for name in names if record.get(name) is not None)


def as_sheet(record: Record) -> str:
    """Return every field of one record, a line each."""
    width = max(map(len, record))
    return "\n".join(
        f"{bold(name.ljust(width))}  {'none' if value in ([], {}) else cell(name, value)}"
        for name, value in record.items()
        if name != "type" and value is not None
    )


def cell(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list) and not any(isinstance(item, dict) for item in value):
        return ", ".join(cell("", item) for item in value)
    if isinstance(value, int | float) and name.endswith("seconds"):
        return clock.span(value)
    if isinstance(value, int | float) and name.endswith(("_usd", "hourly_rate")):
        return wording.dollars(value)
    if isinstance(value, int) and name.endswith("bytes"):
        power = min(max(value.bit_length() - 1, 0) // 10, 4)
        return f"{value / 1024**power:.1f} {'KMGT'[power - 1]}iB" if power else f"{value} B"
    if isinstance(value, str) and (name == "at" or name.endswith(("_at", "_since"))):
        age = time.time() - datetime.fromisoformat(value).timestamp()
        return f"{clock.span(age)} ago" if age > -1 else f"in {clock.span(-age)}"
    if isinstance(value, str) and name in ("path", "repo"):
        value = short_path(value)
    return log.printable(as_field(value))


def short_path(path: str) -> str:
    home = os.path.expanduser("~")
    return "~" + path.removeprefix(home) if path.startswith(home + "/") else path


def brief_path(path: str) -> str:
    return min(path, f"…/{os.path.basename(path)}", key=len)


def has_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"


def bold(text: str) -> str:
    return f"\x1b[1m{text}\x1b[0m" if text and has_colour() else text
