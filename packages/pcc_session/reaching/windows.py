"""Starting an agent in a tmux window of its own.

`start` makes the workspace and the session, so that its caller sees the set-up and any error. Then
the window's process calls `take_over`, and is the agent's launcher from there on.
"""

import json
import os
import re
import shutil
import signal
import sys
import time
from contextlib import suppress
from typing import NoReturn

from pcc_common import places
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state import hook_flags, sessions
from pcc_common.state.sessions import Session
from pcc_common.system import locks, log, processes
from pcc_common.tmux import panes
from pcc_common.tmux.panes import Pane
from pcc_common.tools import Sibling
from pcc_session.launch import lifecycle, placement
from pcc_session.launch.agent_process import Command
from pcc_session.registry import registration

_ORDER = "launch"
"""The flag file that holds the command and its variables, which may be secret, until it starts."""
_MARK = "@pcc_session"
_OF_A_TERMINAL = re.compile(r"(TMUX|TMUX_PANE|TERM|TERM_PROGRAM(_VERSION)?|COLUMNS|LINES)$")
_OF_AN_AGENT = re.compile(
    f"({sessions.ID_VARIABLE}|{sessions.AGENT_VARIABLE}|PCC_PORT|CLAUDECODE|CLAUDE_PID"
    "|CLAUDE_CODE_MESSAGING_.*|CODEX_(SESSION|THREAD)_ID)$"
)
_STOPPED = {128 + number for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)}
_PATIENCE = 60


def start(caller: Caller, command: Command, program: str, request: placement.Request) -> Session:
    """Start COMMAND with our variables, and return its session once the agent runs."""
    panes.tmux("-V")
    # An agent may be the caller. Neither the new one nor a new tmux server may pass for it.
    for name in [*filter(_OF_AN_AGENT.match, os.environ)]:
        del os.environ[name]
    us = lifecycle.launcher(program)._replace(pane=None, tmux_socket=None)
    session, directory = placement.place(caller, us, request)
    variables = {k: v for k, v in os.environ.items() if not _OF_A_TERMINAL.match(k)}
    order = hook_flags.path(session.id, _ORDER)
    try:
        with open(os.open(order, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
            json.dump([session.id, command, directory, variables], file)
        return _started(caller, session, _open(caller, session.name, order))
    except BaseException:
        if _is_still_ours(caller, session):
            lifecycle.tidy_up(caller, session, status=1)
        raise


def _is_still_ours(caller: Caller, session: Session) -> bool:
    return (sessions.by_id(caller.db, session.id) or session).process == session.process


def _open(caller: Caller, name: str, order: str) -> Pane:
    """Open a window in the current tmux session, or else in a detached one for the repository."""
    # The server's own variables may not lead Python to this installation.
    kept = [f"{k}={os.environ.get(k, '')}" for k in ("PYTHONPATH", "HOME")]
    argv = Sibling("session", used_by=__name__).argv("window", order)
    root = caller.repo.root.replace("#", "##")  # Where a new tmux session's own windows start.
    window = ["-dP", "-F#{pane_id} #{socket_path}", "-n", name, "-c", root, "env", *kept, *argv]
    # tmux takes a last `;` for the end of a command.
    window = [re.sub(";$", r"\;", word) for word in window]
    if panes.current_socket():
        said = panes.tmux("new-window", *window)
    else:
        group = "pcc-" + re.sub(r"[^\w-]", "-", os.path.basename(caller.repo.root))
        columns, rows = shutil.get_terminal_size((120, 40))
        with locks.hold("tmux-session"):
            try:
                said = panes.tmux("new-window", "-t", f"={group}:", *window)
            except PccError:
                said = panes.tmux("new-session", "-s", group, f"-x{columns}", f"-y{rows}", *window)
    pane, _, socket = said.removesuffix("\n").partition(" ")
    return Pane(socket, pane)


def _started(caller: Caller, session: Session, pane: Pane) -> Session:
    """Wait until the launcher in PANE has started the agent."""
    launcher = 0
    with suppress(PccError, ValueError):
        launcher = int(pane.show("#{pane_pid}"))
    deadline = time.monotonic() + _PATIENCE
    while True:
        is_over = not processes.identify(launcher) or time.monotonic() > deadline
        now = sessions.by_id(caller.db, session.id) or session
        if now.pane and (now.pid != launcher or now.ended_at):
            return now
        if is_over:
            problem = f"{session.name}'s window closed, or hangs, before its agent has started."
            raise PccError(f"{problem} `pcc doctor` shows what was logged.", code="tmux")
        time.sleep(0.02)


def take_over(order: str) -> NoReturn:
    """Run, in this pane, the agent that `start` described in the file ORDER."""
    with open(order, "rb") as file:
        session_id, command, directory, variables = json.load(file)
    os.unlink(order)
    variables |= {k: v for k, v in os.environ.items() if _OF_A_TERMINAL.match(k)}
    if variables.get("PCC_HOME"):  # It may be relative to another folder.
        variables["PCC_HOME"] = order.rsplit("/", 3)[0]
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(directory)  # A pane that is split off from this one starts here.
    session = sessions.by_id(Caller("/").db, session_id)
    if not session or session.ended_at:
        raise PccError(f"the session {session_id} is not open in {places.home()}.")
    caller, us = Caller(session.origin), lifecycle.launcher(session.program or "")
    session = registration.hand_over(caller.db, session, us)
    with suppress(PccError):
        if pane := panes.around(os.getpid()):
            pane.tmux("set-option", "-p", "-t", pane.id, _MARK, session.id)
    place = placement.Placement(session, directory)
    lifecycle.run_and_wait(caller, Command(*command), place, at_exit=_stay_after_a_failure)


def _stay_after_a_failure(status: int) -> None:
    """Keep the window, which alone shows why the agent failed."""
    status = status if status >= 0 else 128 - status
    if status and status not in _STOPPED:
        log.say(f"the agent ended with status {status}. Enter closes this window.")
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, set())
        with suppress(OSError):
            sys.stdin.buffer.readline()


def left_by(session: Session) -> Pane | None:
    """Return the pane that `start` opened for SESSION, if it is there, with or without an agent."""
    if session.pane and session.tmux_socket:
        pane = Pane(session.tmux_socket, session.pane)
        with suppress(PccError):
            return pane if pane.show(f"#{{{_MARK}}}") == session.id else None
    return None


def follow_rename(session: Session, old: str) -> None:
    """Give SESSION's window its new name, unless the user has named it otherwise."""
    with suppress(PccError):
        if (pane := left_by(session)) and pane.show("#{window_name}") == old:
            pane.tmux("rename-window", "-t", pane.id, session.name)
