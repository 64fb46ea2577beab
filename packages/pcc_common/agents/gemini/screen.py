"""Gemini CLI's input line: ` > `, or ` * ` when it approves all, and a placeholder while empty."""

import re

from pcc_common.agents.screen import Input, Screen

_MARKER = " [>*!]"
_EMPTY = re.compile(" [>*]   (Type your message|Press 'Esc' for NORMAL mode)")


def input_line(screen: Screen) -> Input:
    row = screen.start_of_input(_MARKER)
    if row is None or screen.column < 3 or "Action Required" in screen.title:
        return Input.ABSENT
    is_empty = (screen.row, screen.column) == (row, 3) and _EMPTY.match(screen.at(row))
    return Input.EMPTY if is_empty else Input.WRITTEN
