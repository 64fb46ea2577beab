"""Claude Code's input line: a mark between two rules."""

# ruff: noqa: RUF001

from pcc_common.agents.screen import Input, Screen

_MARKER, _RULE = "[❯!]", "─"


def input_line(screen: Screen) -> Input:
    row = screen.start_of_input(_MARKER)
    if row is None or not screen.at(row - 1).startswith(_RULE) or screen.column < 2:
        return Input.ABSENT
    # A placeholder or a suggestion is dim, but for the letter under the cursor.
    is_blank = not screen.at(row)[2:] or (bool(screen.at(row)[3:]) and not screen.bright[row][3:])
    is_alone = (screen.row, screen.column) == (row, 2) and screen.at(row + 1).startswith(_RULE)
    return Input.EMPTY if is_blank and is_alone and screen.at(row)[0] != "!" else Input.WRITTEN
