"""A session from start to exit."""

import os
import sqlite3
from collections.abc import Callable
from typing import NoReturn

from pcc_common import agents, places
from pcc_common.caller import Caller
from pcc_common.environment import compose
from pcc_common.errors import explain
from pcc_common.state import sessions
from pcc_common.state.sessions import Session
from pcc_common.system import log, processes
from pcc_common.vcs import git
from pcc_session.launch import agent_process, degraded_launch, own_environment, placement, title
from pcc_session.launch.agent_process import Command
from pcc_session.registry import ports, registration, session_backup


def launcher(program: str) -> registration.Agent:
    """Return this process, which stands for the agent until there is one."""
    return registration.Agent.of(os.getpid(), "run", program)


def run(caller: Caller, command: Command, request: placement.Request) -> NoReturn:
    if not caller.in_repository:
        agent_process.become(command, caller.directory, os.environ)
    program = command.path if "/" in command.argv[0] else command.argv[0]
    agent = launcher(program)
    with degraded_launch.on_a_fault(caller, command, agent, request):
        run_and_wait(caller, command, placement.place(caller, agent, request))


def run_and_wait(
    caller: Caller,
    command: Command,
    place: placement.Placement,
    *,
    only_park: bool = False,
    at_exit: Callable[[int], None] = lambda status: None,
) -> NoReturn:
    """Run the agent in its place, wait for it, tidy up, and end as it did.

    With ONLY_PARK its workspace is never removed afterwards, and `whenDone` is not run.
    """
    session = place.session
    env = dict(os.environ) if session.path == caller.checkout.path else git.neutral_environment()
    env |= {
        sessions.ID_VARIABLE: session.id,
        ports.VARIABLE: str(session.port),
        "PCC_COMMANDS": places.commands(),
        **command.variables(place.directory),
    }
    if session.address != session.id:
        env |= compose.variables(session.repo, session.path)
    if place.directory != os.path.realpath(env.get("PWD", "/")):
        env["PWD"] = place.directory
    if env.get("PCC_HOME"):
        env["PCC_HOME"] = places.home()
    command, for_the_title = title.show(command, session.name)
    command, env = own_environment.redirect(session, command, env | for_the_title)

    def enrol(pid: int) -> None:
        process = processes.identify(pid) or session.process
        try:
            caller.db.update("sessions", session.id, {"pid": pid, "process": process})
            registration.link(session, pid)
            session_backup.write(session._replace(pid=pid, process=process))
        except (OSError, sqlite3.Error) as error:  # This process goes on standing for it.
            log.fault("recording the agent's pid", error)

    pid = agent_process.start(command, place.directory, env, enrol)
    # From here on the status is the agent's, whatever happens to us.
    try:
        placement.refill_spares(caller)
    except Exception as error:
        log.fault("refilling spares", error)
    status = agent_process.wait(pid)
    title.restore()
    try:
        os.chdir("/")
        tidy_up(caller, session, status, only_park)
        if command.agent:
            agents.in_terminal(command.agent).tidy_up()
    except Exception as error:
        log.say(f"{explain(error)} Nothing was lost; `pcc cleanup` tidies up.")
    at_exit(status)
    agent_process.leave(status)


def tidy_up(caller: Caller, session: Session, status: int, only_park: bool = False) -> None:
    """End the session. While it ran, the store may have been replaced or the repository moved."""
    if caller.db.is_replaced:
        del caller.db
    session = sessions.by_id(caller.db, session.id) or session
    registration.end(caller.db, session)
    if session.address != session.id and not only_park:
        from pcc_session.cleanup import reclaiming
        from pcc_session.launch import when_done

        if session.repo != caller.repo.key:
            caller = Caller(session.repo)
        reclaiming.after(caller, session)
        if status == 0:
            when_done.run(caller, session)
