"""The tmux pane in which a session's agent runs."""

import os
from contextlib import suppress
from typing import NamedTuple

from pcc_common.agents.screen import Screen
from pcc_common.errors import PccError, Refused
from pcc_common.state.sessions import Session
from pcc_common.system import children

_PATIENCE = 10


class Unreachable(Refused):
    """The agent cannot be reached in tmux now. The `code` says why."""


class Pane(NamedTuple):
    socket: str
    id: str

    def tmux(self, *words: str, stdin: bytes = b"") -> str:
        return tmux("-S", self.socket, *words, stdin=stdin)

    def show(self, template: str) -> str:
        return self.tmux("display-message", "-p", "-t", self.id, template).removesuffix("\n")

    def text(self, history: int = 0) -> str:
        """Return what it shows, after HISTORY lines that have scrolled away."""
        return self.tmux("capture-pane", "-p", "-J", "-S", str(-history), "-t", self.id)

    def screen(self) -> Screen:
        template = "#{cursor_x} #{cursor_y} #{cursor_flag} #{pane_title}"
        facts = ("display-message", "-p", "-t", self.id, template)
        first, *rows = self.tmux(*facts, ";", "capture-pane", "-p", "-e", "-t", self.id).split("\n")
        column, row, cursor, title = first.split(" ", 3)
        return Screen.of(rows, int(row), int(column), cursor == "1", title)


def tmux(*words: str, stdin: bytes = b"") -> str:
    """Run a tmux command, and return its output."""
    try:
        # Without -u, it prints `_` for what is not ASCII when the locale is not UTF-8.
        done = children.run(["tmux", "-u", *words], stdin=stdin, timeout=_PATIENCE)
    except FileNotFoundError:
        problem = "this needs tmux, which is not on PATH. Install the package `tmux`."
        raise PccError(problem, code="no_tmux") from None
    except children.TimedOut:
        raise PccError("tmux does not answer. Try again.", code="tmux") from None
    if done.returncode:
        raise PccError(f"tmux: {done.stderr.decode(errors='replace').strip()}.", code="tmux")
    return done.stdout.decode(errors="replace")


def of(session: Session) -> Pane:
    """Return the pane of SESSION's agent, or raise `Unreachable`: `gone` or `no_pane`."""
    import psutil

    name = session.name
    if not session.alive:
        problem = f"{name}'s agent has gone. Start it again with `pcc session resume {name}`."
        raise Unreachable(problem, code="gone")
    # An earlier release, which may have started it, recorded no pane.
    socket = session.tmux_socket
    if pane := Pane(socket, session.pane) if socket and session.pane else around(session.pid):
        try:
            # A pane's id is used again by the next server, and an editor inherits it from a shell.
            if pane.show("#{pane_tty}") == psutil.Process(session.pid).terminal():
                return pane
        except psutil.Error:
            pass
        except PccError as error:
            if error.code == "no_tmux":
                raise Unreachable(str(error), code="no_pane") from None
    problem = f"{name} does not run in tmux. Find it in its own terminal (pid {session.pid})."
    raise Unreachable(problem, code="no_pane")


def current_socket() -> str | None:
    """Return the socket of the tmux server that this process runs under."""
    return os.environ.get("TMUX", "").rsplit(",", 2)[0] or None


def around(pid: int) -> Pane | None:
    """Return the pane that the process PID was started in, if it has a terminal."""
    environment = dict(os.environ) if pid == os.getpid() and any(map(os.isatty, range(3))) else {}
    if pid != os.getpid():
        import psutil

        with suppress(psutil.Error):
            process = psutil.Process(pid)
            found = process.environ()
            environment = found if "TMUX" in found and process.terminal() else {}
    socket, pane = environment.get("TMUX", "").rsplit(",", 2)[0], environment.get("TMUX_PANE")
    return Pane(socket, pane) if socket and pane else None
