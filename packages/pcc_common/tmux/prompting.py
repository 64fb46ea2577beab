"""Typing a prompt into an agent's pane, but only into an input line that is seen to be empty."""

import os
import re
import time

from pcc_common import agents
from pcc_common.agents.screen import Input
from pcc_common.errors import UsageError
from pcc_common.state.sessions import Session
from pcc_common.system import locks
from pcc_common.tmux import panes
from pcc_common.tmux.panes import Pane, Unreachable

NotTyped = Unreachable

_PATIENCE = 20
_AFTER_PASTE = 0.3
"""An Enter that comes sooner is taken for a line break of the pasted text."""
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def type_prompt(session: Session, text: str) -> None:
    """Give TEXT to SESSION's agent as a prompt. One that is working takes it when it can.

    Raises `NotTyped`, whose code is `no_pane`, `gone`, `unknown_agent`, `dialog` or `half_written`.
    With the code `not_sent`, the text was typed but is still in the input line.
    """
    pasted, pane, name = _as_pasted(text), panes.of(session), session.name
    go = f"See it with `pcc go {name}`."
    with locks.hold("pane", f"{pane.socket} {pane.id}", timeout=2 * _PATIENCE):
        state, column = _look(session, pane)
        if state is Input.WRITTEN:
            raise NotTyped(f"{name} has a half-written prompt. {go}", code="half_written")
        if state is Input.ABSENT or not _paste(pane, pasted, column, "-p"):
            raise NotTyped(f"{name} shows a dialog, or is still starting. {go}", code="dialog")
        if not _submit(session, pane):
            raise NotTyped(
                f"the prompt was typed, but {name} has not taken it. {go}", code="not_sent"
            )


def _as_pasted(text: str) -> str:
    """Return TEXT in a form that no agent takes for keys."""
    text = _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", re.sub(r"\r\n?", "\n", text)).strip()
    if not text:
        raise UsageError("the prompt is empty. Say what the agent should do.")
    # A first `!` would make it a shell command. After a last `@path`, Enter would complete that.
    return f" {text} " if text.startswith("!") else f"{text} "


def _look(session: Session, pane: Pane) -> tuple[Input, int]:
    """Return the state of the agent's input line, and the cursor's column."""
    import psutil

    name, screen = session.name, pane.screen()
    try:
        is_there = session.alive and psutil.Process(session.pid).status() != psutil.STATUS_STOPPED
    except psutil.Error:
        is_there = False
    if not is_there:
        raise NotTyped(f"{name}'s agent has ended or is suspended. See `pcc status`.", code="gone")
    if not (agent := agents.of_program(session.program)):
        problem = f"pcc cannot tell whether {name}'s program is ready for a prompt."
        raise NotTyped(f"{problem} Type it there: `pcc go {name}`.", code="unknown_agent")
    return agents.on_screen(agent).input_line(screen), screen.column


def _submit(session: Session, pane: Pane) -> bool:
    """Press Enter once the text shows, and return whether the agent has taken it."""
    deadline, was_pressed, seen_at = time.monotonic() + _PATIENCE, False, None
    while (now := time.monotonic()) < deadline:
        state, column = _look(session, pane)
        if state is not Input.WRITTEN:
            if was_pressed:
                return True
            seen_at = None
        elif seen_at is None:
            seen_at = now
        elif now - seen_at >= _AFTER_PASTE and _paste(pane, "\r", column):
            was_pressed, seen_at = True, now + 2
        time.sleep(0.05)
    return False


def _paste(pane: Pane, text: str, column: int, *flags: str) -> bool:
    """Paste TEXT unless the cursor has left COLUMN, as it does when a dialog opens.

    tmux tests and pastes in one step. Keys, unlike a paste, would also go to synchronized panes.
    """
    buffer = f"pcc-{os.getpid()}"
    paste = f"paste-buffer -d -r {' '.join(flags)} -b {buffer} -t {pane.id} ; display-message -p ok"
    unmoved = f"#{{==:#{{cursor_x}},{column}}}"
    said = pane.tmux(
        *("load-buffer", "-b", buffer, "-", ";"),
        *("if-shell", "-F", "-t", pane.id, unmoved, paste, f"delete-buffer -b {buffer}"),
        stdin=text.encode(errors="replace"),
    )
    return said.strip() == "ok"
