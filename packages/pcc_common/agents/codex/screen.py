"""Codex's input line: a mark and a dim placeholder. A dialog has that mark too, but no cursor."""

# ruff: noqa: RUF001

import re

from pcc_common.agents.screen import Input, Screen

_MARKER = "[›!]"
_PLACEHOLDER = re.compile("› Ask (Codex to do anything|a follow-up question)")


def input_line(screen: Screen) -> Input:
    row = screen.start_of_input(_MARKER)
    if row is None or not screen.shows_cursor or "Action Required" in screen.title:
        return Input.ABSENT
    is_at_start = (screen.row, screen.column) == (row, 2)
    if is_at_start and not screen.bright[row][2:]:
        # A question that takes a free answer has a placeholder of its own.
        return Input.EMPTY if _PLACEHOLDER.match(screen.at(row)) else Input.ABSENT
    return Input.WRITTEN
