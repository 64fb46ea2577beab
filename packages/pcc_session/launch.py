"""A session from start to exit."""

import os
import sqlite3
from typing import NoReturn

from pcc_common import git, log, places, processes, sessions
from pcc_common.caller import Caller
from pcc_common.errors import explain
from pcc_common.sessions import Session
from pcc_session import claude, notes, placement, ports, roster, supervision, unaided
from pcc_session.supervision import Command


def launcher(program: str) -> roster.Agent:
    """This process stands for the agent until there is one."""
    return roster.Agent.of(os.getpid(), "run", program)


def run(caller: Caller, command: Command, request: placement.Request) -> NoReturn:
    if not caller.in_repository:
        supervision.become(command, caller.directory, os.environ)
    program = command.path if "/" in command.argv[0] else command.argv[0]
    agent = launcher(program)
    with unaided.on_a_fault(caller, command, agent, request):
        attend(caller, command, placement.seat(caller, agent, request))


def run_claude(caller: Caller, call: claude.Call, path: str | None = None) -> NoReturn:
    path = path or claude.locate()
    if not call.is_session or not caller.in_repository:
        supervision.become(
            Command(path, [claude.NAME, *call.arguments]), caller.directory, os.environ
        )
    command = claude.command(path, call.arguments)
    if call.places_itself:  # Its hooks enter it as a session, wherever it ends up.
        env = {name: value for name, value in os.environ.items() if name != sessions.ID_VARIABLE}
        supervision.become(command, caller.directory, env | {"PCC_COMMANDS": places.commands()})
    agent = launcher(claude.NAME)
    with unaided.on_a_fault(caller, command, agent, call.request):
        if call.reopens and not (call.request.worktree or call.request.base):
            from pcc_session import reopening

            reopening.follow(caller, command, call)
        attend(caller, command, placement.seat(caller, agent, call.request))


def attend(caller: Caller, command: Command, seat: placement.Seat) -> NoReturn:
    """Run the agent in its seat, wait for it, tidy up, and end as it did."""
    session = seat.session
    env = dict(os.environ) if session.path == caller.checkout.path else git.neutral_environment()
    env |= {
        sessions.ID_VARIABLE: session.id,
        ports.VARIABLE: str(session.port),
        "PCC_COMMANDS": places.commands(),
    }
    if seat.directory != os.path.realpath(env.get("PWD", "/")):
        env["PWD"] = seat.directory
    if env.get("PCC_HOME"):
        env["PCC_HOME"] = places.home()

    def enrol(pid: int) -> None:
        process = processes.identify(pid) or session.process
        try:
            caller.db.update("sessions", session.id, {"pid": pid, "process": process})
            roster.link(session, pid)
            notes.write(session._replace(pid=pid, process=process))
        except (OSError, sqlite3.Error) as error:  # This process goes on standing for it.
            log.fault("recording the agent's pid", error)

    pid = supervision.start(command, seat.directory, env, enrol)
    # From here on the status is the agent's, whatever happens to us.
    try:
        placement.refill_spares(caller)
    except Exception as error:
        log.fault("refilling spares", error)
    status = supervision.wait(pid)
    try:
        os.chdir("/")
        _tidy_up(caller, session, status)
    except Exception as error:
        log.say(f"{explain(error)} Nothing was lost; `pcc-session cleanup` tidies up.")
    supervision.leave(status)


def _tidy_up(caller: Caller, session: Session, status: int) -> None:
    """In the hours that the agent ran, the store may have been replaced or the repository moved."""
    if caller.db.is_replaced:
        del caller.db
    session = sessions.by_id(caller.db, session.id) or session
    roster.end(caller.db, session)
    if session.address != session.id:
        from pcc_session import follow_up, reclaiming

        if session.repo != caller.repo.key:
            caller = Caller(session.repo)
        reclaiming.after(caller, session)
        if status == 0:
            follow_up.run(caller, session)
