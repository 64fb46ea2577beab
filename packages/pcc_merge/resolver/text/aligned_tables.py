"""Keep the columns of a Markdown table aligned, if both sides' formatter keeps them so."""

import re
import unicodedata

from pcc_merge.resolver.text.entries import Entry

CELL_BORDER = re.compile(rb"(?<!\\)\|")


def realigned(content: bytes, result: Entry, ours: Entry, theirs: Entry) -> bytes:
    """Return CONTENT, the text of RESULT, with each table that the merge left ragged aligned."""
    sides = [[(table.plain, _text(table)) for table in _tables(root)] for root in (ours, theirs)]
    for table in _tables(result):
        text = _text(table)
        versions = [[text for header, text in side if header == table.plain] for side in sides]
        is_new = all(versions) and text not in versions[0] + versions[1]
        if is_new and all(_aligned(version) == version for side in versions for version in side):
            content = content.replace(text, _aligned(text) or text)
    return content


def _tables(root: Entry) -> list[Entry]:
    return [e for e in root.descendants() if e.kind == "table" and e.text.startswith(b"|")]


def _text(table: Entry) -> bytes:
    return b"".join(entry.text for entry in (table, *table.children))


def _aligned(table: bytes) -> bytes | None:
    """Return TABLE as Prettier writes one whose columns are aligned to the left."""
    rows = [[cell.strip() for cell in CELL_BORDER.split(line)[1:-1]] for line in table.splitlines()]
    if len({*map(len, rows)}) != 1 or any(cell.endswith(b":") for cell in rows[1]):
        return None
    widths = [max(3, *map(_width, column)) for column in zip(rows[0], *rows[2:], strict=True)]
    rows[1] = [cell[:1].ljust(width, b"-") for cell, width in zip(rows[1], widths, strict=True)]
    end = b" |\r\n" if table.endswith(b"\r\n") else b" |\n"
    padded = (
        (cell + b" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        for row in rows
    )
    return b"".join(b"| " + b" | ".join(row) + end for row in padded)


def _width(cell: bytes) -> int:
    text = cell.decode(errors="replace")
    return len(text) + sum(unicodedata.east_asian_width(char) in "WF" for char in text)
