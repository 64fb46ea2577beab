"""Laying rows out in columns, for the terminal that they are shown on."""

import os
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

_GAP = 2
_NARROWEST_PROSE = 24
_BELOW = "    "


class Cell(NamedTuple):
    text: str = ""
    paint: Callable[[str], str] = str
    brief: str | None = None
    """What stands for the text if that makes the table fit."""


Rows = Sequence[Sequence[Cell]]


def room() -> int:
    """The width of the terminal. A pipe has no limit."""
    try:
        return os.get_terminal_size(sys.stdout.fileno()).columns or sys.maxsize
    except OSError:
        return sys.maxsize


def lines(rows: Rows, width: int) -> Iterator[str]:
    """The first of ROWS is the head.

    A table that is too wide takes its cells' brief forms. If that is not enough, nothing is cut:
    the last column is folded, or the columns that do not fit go below each row.
    """
    if _fitting(rows, width) < len(rows[0]):
        brief = [[c if c.brief is None else c._replace(text=c.brief) for c in row] for row in rows]
        brief = without_empty_columns(brief)
        rows = brief if _fitting(brief, width) == len(brief[0]) else rows
    kept = max(_fitting(rows, width), 1)
    margin = sum(size + _GAP for size in _widths(rows)[:kept])
    if kept == len(rows[0]):
        yield from _grid(rows)
    elif kept == len(rows[0]) - 1 and _can_fold(rows, width - margin):
        folded = [_fold(row[-1].text, width - margin) or [""] for row in rows]
        firsts = [[*r[:-1], r[-1]._replace(text=f[0])] for r, f in zip(rows, folded, strict=True)]
        for line, row, parts in zip(_grid(firsts), rows, folded, strict=True):
            yield line
            yield from (" " * margin + row[-1].paint(part) for part in parts[1:])
    else:
        head, *body = _grid([row[:kept] for row in rows])
        yield head
        for line, row in zip(body, rows[1:], strict=True):
            yield line
            yield from _below(rows[0][kept:], row[kept:], width)


def without_empty_columns(rows: Rows) -> list[list[Cell]]:
    shown = [any(cell.text for cell in column[1:]) for column in zip(*rows, strict=True)]
    return [[cell for cell, show in zip(row, shown, strict=True) if show] for row in rows]


def _widths(rows: Rows) -> list[int]:
    return [max(len(cell.text) for cell in column) for column in zip(*rows, strict=True)]


def _fitting(rows: Rows, width: int) -> int:
    """How many of the columns fit, from the left."""
    widths = _widths(rows)
    return sum(sum(widths[: n + 1]) + n * _GAP <= width for n in range(len(widths)))


def _grid(rows: Rows) -> list[str]:
    from tabulate import tabulate

    cells = [[cell.paint(cell.text) for cell in row] for row in rows]
    text = tabulate(cells, tablefmt="plain", disable_numparse=True)
    return [line.rstrip() for line in text.split("\n")]


def _can_fold(rows: Rows, width: int) -> bool:
    words = (word for row in rows for word in row[-1].text.split())
    return width >= _NARROWEST_PROSE and all(len(word) <= width for word in words)


def _fold(text: str, width: int) -> list[str]:
    # A path or a link must stay whole, to be copied.
    return textwrap.wrap(text, max(width, 1), break_long_words=False, break_on_hyphens=False)


def _below(heads: Sequence[Cell], cells: Sequence[Cell], width: int) -> Iterator[str]:
    for head, cell in zip(heads, cells, strict=True):
        if cell.text:
            text = f"{head.text.lower()}: {cell.text}" if head.text else cell.text
            yield from (_BELOW + cell.paint(part) for part in _fold(text, width - len(_BELOW)))
