"""The session's name in the terminal's title, while its agent runs."""

import os
from contextlib import suppress

from pcc_common import agents
from pcc_session.launch.agent_process import Command

_SAVE, _RESTORE = "\x1b[22;2t", "\x1b[23;2t"


def show(command: Command, name: str) -> tuple[Command, dict[str, str]]:
    """Set the title. Return COMMAND, and variables, with which an agent's own title keeps NAME."""
    if not _write(f"{_SAVE}\x1b]2;{name}\a") or not command.agent:
        return command, {}
    arguments, variables = agents.in_terminal(command.agent).titled(command.argv[1:], name)
    return command._replace(argv=[command.argv[0], *arguments]), {**variables}


def restore() -> None:
    _write(_RESTORE)


def _write(sequence: str) -> bool:
    # Linux's console would print the sequence.
    if os.isatty(1) and os.environ.get("TERM", "dumb") not in ("dumb", "linux"):
        with suppress(OSError):
            return bool(os.write(1, sequence.encode()))
    return False
