"""An agent's screen, and whether it shows an input line that a prompt may be typed into.

Each agent keeps the terminal's cursor in its input line while that has the keyboard. Whatever is
not recognised counts as no input line, so a new look costs a refusal and never a wrong key.
"""

import enum
import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

_ESCAPE = re.compile(r"\x1b\[([\d;:]*)m|\x1b\].*?\x1b\\")
_COLOUR = re.compile(r"\b[345]8;(5;\d+|2;\d+;\d+;\d+)")


class Input(enum.Enum):
    EMPTY = enum.auto()
    WRITTEN = enum.auto()
    ABSENT = enum.auto()


class Screen(NamedTuple):
    rows: list[str]
    bright: list[str]
    """The rows again, with spaces for what is dim, as a placeholder is."""
    row: int
    column: int
    shows_cursor: bool
    title: str

    @classmethod
    def of(
        cls, captured: Sequence[str], row: int, column: int, shows_cursor: bool, title: str
    ) -> "Screen":
        """Read rows that have escape sequences for their styles."""
        rows, bright, is_dim = [], [], False
        for line in captured:
            parts = _ESCAPE.split(line.replace("\N{NO-BREAK SPACE}", " "))
            shown = ""
            for text, style in zip(parts[::2], [*parts[1::2], None], strict=True):
                shown += " " * len(text) if is_dim else text
                for code in _COLOUR.sub("colour", style).split(";") if style is not None else ():
                    is_dim = code == "2" or (is_dim and code not in ("", "0", "22"))
            rows.append("".join(parts[::2]).rstrip())
            bright.append(shown.rstrip())
        return cls(rows, bright, row, column, shows_cursor, title)

    def at(self, row: int) -> str:
        return self.rows[row] if 0 <= row < len(self.rows) else ""

    def start_of_input(self, marker: str) -> int | None:
        """Return the row that starts with the pattern MARKER, and runs on to the cursor's row."""
        for row in range(self.row, -1, -1):
            if re.match(f"(?:{marker})( |$)", self.at(row)):
                return row
            if self.at(row)[:2].strip():
                break
        return None


class Reader(Protocol):
    def input_line(self, screen: Screen) -> Input: ...
