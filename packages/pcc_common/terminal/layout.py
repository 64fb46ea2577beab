"""Laying rows out in columns, for the terminal that they are shown on."""

import os
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import click

_GAP = 2
_NARROWEST_PROSE = 24
_BELOW = "    "


class Cell(NamedTuple):
    text: str = ""
    paint: Callable[[str], str] = str
    brief: str | None = None
    """What stands for the text if that makes the table fit. Empty if it can be spared."""


Rows = Sequence[Sequence[Cell]]


def room() -> int:
    """Return the width of the terminal. A pipe has no limit."""
    try:
        return os.get_terminal_size(sys.stdout.fileno()).columns or sys.maxsize
    except OSError:
        return sys.maxsize


def lines(rows: Rows, width: int) -> Iterator[str]:
    """Yield the lines of a table that fits WIDTH. The first of ROWS is the head.

    A table that is too wide takes its cells' brief forms. If that is not enough, nothing is cut:
    the last column is folded, or the columns that do not fit go below each row.
    """
    if not _fits(rows, width):
        brief = _with(rows, lambda cell: cell.text if cell.brief is None else cell.brief)
        lean = _with(rows, lambda cell: "" if cell.brief == "" else cell.text)
        rows = brief if _fits(brief, width) else lean
    kept = max(_fitting(rows, width), 1)
    margin = sum(size + _GAP for size in _widths(rows)[:kept])
    may_fold = kept == len(rows[0]) - 1 and width - margin >= _NARROWEST_PROSE
    for line, row in zip(_grid([row[:kept] for row in rows]), rows, strict=True):
        parts = _fold(row[-1].text, width - margin) if may_fold else []
        if parts and max(map(len, parts)) <= width - margin:
            yield line + " " * (margin - len(click.unstyle(line))) + row[-1].paint(parts[0])
            yield from (" " * margin + row[-1].paint(part) for part in parts[1:])
        else:
            yield line
            if row is not rows[0]:
                yield from _below(rows[0][kept:], row[kept:], width)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: max(most - 1, 1)].rstrip() + "…"


def aligned(rows: Iterable[Sequence[str]]) -> list[str]:
    """Return one line for each row, in columns, however wide that makes it."""
    return _grid([[Cell(text) for text in row] for row in rows])


def without_empty_columns(rows: Rows) -> list[list[Cell]]:
    shown = [any(cell.text for cell in column[1:]) for column in zip(*rows, strict=True)]
    return [[cell for cell, show in zip(row, shown, strict=True) if show] for row in rows]


def _with(rows: Rows, text: Callable[[Cell], str]) -> Rows:
    return without_empty_columns([[cell._replace(text=text(cell)) for cell in row] for row in rows])


def _fits(rows: Rows, width: int) -> bool:
    return _fitting(rows, width) == len(rows[0])


def _widths(rows: Rows) -> list[int]:
    return [max(len(cell.text) for cell in column) for column in zip(*rows, strict=True)]


def _fitting(rows: Rows, width: int) -> int:
    """Return how many of the columns fit, from the left."""
    widths = _widths(rows)
    return sum(sum(widths[: n + 1]) + n * _GAP <= width for n in range(len(widths)))


def _grid(rows: Rows) -> list[str]:
    from tabulate import tabulate

    cells = [[cell.paint(cell.text) for cell in row] for row in rows]
    text = tabulate(cells, tablefmt="plain", disable_numparse=True)
    return [line.rstrip() for line in text.split("\n")]


def _fold(text: str, width: int) -> list[str]:
    # A path or a link must stay whole, to be copied.
    return textwrap.wrap(text, max(width, 1), break_long_words=False, break_on_hyphens=False)


def _below(heads: Sequence[Cell], cells: Sequence[Cell], width: int) -> Iterator[str]:
    named = [
        cell._replace(text=f"{head.text.lower()}: {cell.text}" if head.text else cell.text)
        for head, cell in zip(heads, cells, strict=True)
        if cell.text
    ]
    if named and _fits([named], width - len(_BELOW)):
        yield _BELOW + (" " * _GAP).join(cell.paint(cell.text) for cell in named)
        return
    for cell in named:
        yield from (_BELOW + cell.paint(part) for part in _fold(cell.text, width - len(_BELOW)))
