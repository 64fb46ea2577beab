"""Finding or making the session of an agent whose hooks have started, and briefing it."""

import os
from contextlib import ExitStack, suppress

from pcc_common import agents, hooks, waking
from pcc_common.agents.hook_events import HookEvent, Reply
from pcc_common.caller import Caller
from pcc_common.state import hook_flags, sessions
from pcc_common.state.sessions import Session
from pcc_common.system import locks
from pcc_common.vcs import repos
from pcc_common.vcs.repos import Checkout
from pcc_session.inbox import briefing
from pcc_session.registry import activity, conversations, registration


def start(caller: Caller, event: HookEvent) -> Reply | None:
    if not caller.in_repository:
        return None
    trouble = _adopt(caller, caller.checkout, event)
    session = _join(caller, event, event.pid) if event.pid else hooks.agent_session(caller, event)
    if not session or not _is_active_hook_copy(flags := hooks.flags_of(session, event)):
        return None
    text = brief(caller, session, flags) if event.takes_context else ""
    if not text:
        hook_flags.put(flags, hook_flags.UNBRIEFED)
    if flags != session.id:  # A member is started for a task, and no hook reports that prompt.
        activity.change(caller.db, session, sessions.WORKING, flags=flags)
        return Reply(text)
    waking.note_channel(session, event)
    if event.conversation and event.transcript:
        transcript = os.path.realpath(event.transcript)
        conversations.note(caller.db, event.conversation, session.id, caller.directory, transcript)
    sharing = briefing.sharing(caller.db, session) if session.started_by != "run" else None
    notice = trouble or (sharing if session.program else None)
    return Reply(text, notice=f"pcc: {notice}" if notice else "")


def brief(caller: Caller, session: Session, flags: str) -> str:
    """Return the briefing for the session's agent, or for the member whose folder is FLAGS."""
    hook_flags.clear(flags, hook_flags.UNBRIEFED)
    shares = f"[pcc] You work for '{session.name}', and share its session.\n"
    return (shares if flags != session.id else "") + briefing.text(caller.db, session)


def _join(caller: Caller, event: HookEvent, pid: int) -> Session:
    """Return the session that this agent was launched as, its lead's, or else a new one."""
    db, adapter = caller.db, agents.hooks_of(event.agent)
    agent = registration.Agent.of(pid, "hook", event.agent)
    launched = sessions.by_id(db, os.environ.get(sessions.ID_VARIABLE, ""))
    argv = [] if launched and launched.process == agent.process else _arguments(pid)
    lead = conversations.by_id(db, adapter.lead_of(argv) or "")
    if is_daemon := adapter.is_daemon(argv):
        # As if by `start`, so that stopping it leaves the daemon alone.
        agent = agent._replace(started_by="start", pane=None, tmux_socket=None)

    def is_its_own(session: Session) -> bool:
        if is_daemon:
            return session.id == hook_flags.session_of(event.link)
        is_inherited = launched and session.id == launched.id
        return (session.process == agent.process and not hook_flags.host_of(session.id)) or bool(
            (lead and session.id == lead.session)
            or (is_inherited and session.path == caller.checkout.path)
        )

    with ExitStack() as held:
        # The agent is in the checkout already: it is better entered without the lock than not.
        with suppress(locks.Busy):
            held.enter_context(locks.hold("repo", caller.repo.key, timeout=hooks.PATIENCE / 2))
        with db.transaction():
            registration.end_dead(db, caller.repo.key)
            known = filter(is_its_own, sessions.live(db, caller.repo.key))
            session = next(known, None) or registration.enter(caller, caller.checkout, agent)
            # Another agent that the session's own has started, as a tool, is a member too.
            is_member = (lead and lead.session == session.id) or (
                agents.of_program(session.program) not in (None, event.agent)
            )
            flags = _folder_of_member(session, pid) if is_member else session.id
            registration.point(event.link, flags)
            if is_daemon:
                hook_flags.put(flags, hook_flags.DAEMON)
            else:
                registration.point(f"pid-{pid}", flags)
    return session


def _arguments(pid: int) -> list[str]:
    import psutil

    with suppress(psutil.Error):
        return psutil.Process(pid).cmdline()
    return []


def _folder_of_member(session: Session, pid: int) -> str:
    flags = f"{session.id}/{activity.MEMBER}{pid}"
    os.makedirs(hook_flags.path(flags), exist_ok=True)
    registration.point(f"{flags}/{hook_flags.BEAT}", f"../{hook_flags.BEAT}")
    return flags


def _is_active_hook_copy(flags: str) -> bool:
    """Return whether this copy of the hooks serves the agent: the first to get here does."""
    mine = os.environ.get("PCC_HOOK_VOICE", "")
    with open(hook_flags.path(flags, hook_flags.VOICE), "a+") as file:
        print(mine, file=file, flush=True)
        file.seek(0)
        return file.readline().removesuffix("\n") == mine


def follow_into_worktree(caller: Caller, host: Session, event: HookEvent) -> str:
    """Start or end the session that stands for HOST's agent in a worktree that it made for itself.

    Returns what to tell the agent.
    """
    path = os.path.realpath(event.worktree_entered or event.worktree_left or "")
    guests = [guest for guest in sessions.guests(caller.db, host) if guest.path == path]
    if event.worktree_left:
        for guest in guests:
            registration.end(caller.db, guest)
        return ""
    checkout = repos.at(path)
    if guests or not checkout or checkout.repo.key != host.repo or path == host.path:
        return ""
    home = Caller(host.path)
    trouble = _adopt(home, checkout, event)
    with home.db.transaction():
        if checkout.is_main or registration.occupants(home.db, checkout):
            return ""
        # As if by `start`, so that stopping this one leaves the agent alone.
        agent = registration.Agent(
            host.pid, host.process, "start", host.program, host.pane, host.tmux_socket
        )
        guest = registration.enter(home, checkout, agent)
        registration.point(f"{guest.id}/{hook_flags.HOST}", f"../{host.id}")
        for flag in (hook_flags.BEAT, hook_flags.INBOX):
            registration.point(f"{guest.id}/{flag}", f"{hook_flags.HOST}/{flag}")
    activity.change(home.db, host, activity.reported(host.id))
    return "\n".join(filter(None, (briefing.place(home.db, guest), trouble)))


def _adopt(caller: Caller, checkout: Checkout, event: HookEvent) -> str | None:
    """Make CHECKOUT a workspace if the agent made it, and return why its set-up failed."""
    folder = agents.hooks_of(event.agent).WORKTREES
    if not folder or checkout.is_main or f"/{folder}/" not in checkout.path:
        return None
    from pcc_session.workspace import adoption

    origin = caller.checkout.path
    failure = adoption.adopt(
        Caller(caller.repo.root if origin == checkout.path else origin), checkout
    )
    return str(failure) if failure else None
