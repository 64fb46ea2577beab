"""The registry of the agents that pcc knows. Each has a folder with all that is particular to it.

A folder has one module for each use, so that a hook loads only what it needs. The module of the
same name here holds the Protocol that it follows:

- `headless`: its command line in a box, its credentials and prices, and how to read its output.
- `supervised`: its command line and settings under a supervisor.
- `terminal`: its command line when the user starts it, and where its settings are.
- `screen`: how to tell from its screen that a prompt may be typed.
- `hooks`, after `hook_events`: the payloads and replies of its hooks.
- `waker`: its own way to take a prompt from another process.
"""

import os
import sys
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from pcc_common.agents.headless import Agent
    from pcc_common.agents.hook_events import Hooks
    from pcc_common.agents.screen import Reader
    from pcc_common.agents.supervised import Native
    from pcc_common.agents.terminal import Terminal
    from pcc_common.agents.waker import Waker

NAMES = ("claude", "codex", "gemini")
"""Each is also the name of the agent's program."""
DEFAULT = NAMES[0]
COMMAND, NONE = "command", "none"
"""What a task has in place of an agent: a shell command, or nothing in a dry run."""


def of_program(program: str | None) -> str | None:
    """Return the name of the agent that PROGRAM, a name or a path, starts."""
    name = os.path.basename(program or "")
    return name if name in NAMES else None


def named(name: str) -> "Agent":
    return cast("Agent", _load(COMMAND if name in (COMMAND, NONE) else f"{name}.headless"))


def under_supervisor(name: str) -> "Native":
    return cast("Native", _load(f"{name}.supervised"))


def in_terminal(name: str) -> "Terminal":
    return cast("Terminal", _load(f"{name}.terminal"))


def on_screen(name: str) -> "Reader":
    return cast("Reader", _load(f"{name}.screen"))


def hooks_of(name: str) -> "Hooks":
    return cast("Hooks", _load(f"{name}.hooks"))


def waker_of(name: str) -> "Waker":
    return cast("Waker", _load(f"{name}.waker"))


def _load(module: str) -> object:
    # A hook cannot afford to load importlib.
    __import__(f"{__name__}.{module}")
    return sys.modules[f"{__name__}.{module}"]
