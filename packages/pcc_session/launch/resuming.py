"""Going back to the checkout, and the conversation, of an earlier session."""

import os
from typing import NoReturn

from pcc_common import agents, output
from pcc_common.agents import terminal
from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.state import sessions, workspaces
from pcc_common.state.sessions import Session
from pcc_common.state.workspaces import Workspace
from pcc_common.system import files, log
from pcc_common.vcs import repos
from pcc_common.vcs.repos import Checkout
from pcc_session.launch import agent_command, agent_process, lifecycle, placement
from pcc_session.launch.agent_process import Command
from pcc_session.recovery import interrupted
from pcc_session.registry import conversations, names, registration
from pcc_session.registry.conversations import Conversation


def resume(caller: Caller, name: str, argv: list[str], *, headless: bool = False) -> NoReturn:
    """Reopen NAME with ARGV, or with the program that ran there last."""
    interrupted.recover(caller)
    workspace = workspaces.find(caller.db, caller.repo.key, name)
    last = sessions.find(caller.db, caller.repo.key, name)
    if workspace and (workspace.is_open or not last or last.started_at < workspace.created_at):
        last = next(reversed(sessions.select(caller.db, "address = ?", workspace.id)), None)
    elif last:
        workspace = workspaces.by_id(caller.db, last.address)
    else:
        raise UsageError(f"there is no workspace named {name!r}. See `pcc session workspaces`.")

    program = argv[0] if argv else (last and last.program) or ("" if headless else agents.DEFAULT)
    talk = None
    if agent := agents.of_program(program):
        talks = _conversations(caller, last, agent) if last else []
        talk = next((talk for talk in talks if talk.has_begun), None)
        # With no word from its hooks, the agent knows best what was last said in this folder.
        is_unheard = bool(last and agents.of_program(last.program) == agent and not talks)
        adapter = agents.in_terminal(agent)
        call = terminal.parse(adapter.GRAMMAR, argv[1:])
        arguments = call.arguments
        if headless:
            arguments = [*arguments, *adapter.headless(talk and talk.id)]
        elif (talk or is_unheard) and not adapter.reopening(call):
            arguments = adapter.resuming(talk and talk.id, call)
        path = agent_command.locate(agent, program, caller.directory)
        command = agent_command.with_hooks(agent, path, arguments)
        program = agent_command.program(agent, program, path)
    elif headless:
        raise UsageError(
            f"no agent that pcc knows has worked in {name}. "
            f"Name one of {', '.join(agents.NAMES)}: "
            f"`pcc session resume --headless {name} -- {agents.DEFAULT}`.",
            code="no_agent",
        )
    else:
        command = agent_process.find(argv or [program], caller.directory)
    checkout = _checkout(caller, workspace, last)
    place = _reopen(caller, lifecycle.launcher(program), checkout, last, talk, placement.Request())
    lifecycle.run_and_wait(caller, command, place, only_park=headless)


def follow(
    caller: Caller,
    command: Command,
    launcher: registration.Agent,
    wanted: terminal.Reopening,
    request: placement.Request,
) -> NoReturn:
    """Run an agent that was asked to resume, in the checkout that the conversation was in."""
    interrupted.recover(caller)
    last, talk = (
        _latest(caller, command.agent) if wanted.latest else _named(caller, wanted.conversation)
    )
    if last and last.repo != caller.repo.key:
        caller = caller.at(last.repo)
        interrupted.recover(caller)
    workspace = workspaces.by_id(caller.db, last.address) if last else None
    checkout = _checkout(caller, workspace, last)
    place = _reopen(caller, launcher, checkout, last, talk, request)
    lifecycle.run_and_wait(caller, command, place)


def _conversations(caller: Caller, last: Session, agent: str | None) -> list[Conversation]:
    """Return AGENT's conversations at the address of LAST, the latest first."""
    theirs = {
        session.id
        for session in sessions.with_address(caller.db, last.address)
        if (agents.of_program(session.program) or agents.DEFAULT) == agent
    }
    return [talk for talk in conversations.at(caller.db, last.address) if talk.session in theirs]


def _latest(caller: Caller, agent: str | None) -> tuple[Session | None, Conversation | None]:
    """Return the last of AGENT's conversations in this checkout, or launched from it."""
    condition = "repo = ?1 AND (path = ?2 OR origin = ?2)"
    here = sessions.select(caller.db, condition, caller.repo.key, caller.checkout.path)
    # Those that only stood for an agent in a worktree that it made have no conversation.
    found = [
        s
        for s in here
        if agents.of_program(s.program) == agent
        and (s.started_by != "start" or conversations.latest_of(caller.db, s.id))
    ]
    live = {session.address for session in found if session.is_live}
    for session in sorted(found, key=lambda s: (s.address in live, -(s.ended_at or s.acted_at))):
        talks = _conversations(caller, session, agent)
        talk = next((talk for talk in talks if talk.has_begun), None)
        if talk or not talks:
            return session, talk
    return None, None


def _named(caller: Caller, wanted: str | None) -> tuple[Session | None, Conversation | None]:
    talk = conversations.by_id(caller.db, wanted) if wanted else None
    return (sessions.by_id(caller.db, talk.session) if talk else None), talk


def _checkout(caller: Caller, workspace: Workspace | None, last: Session | None) -> Checkout:
    """Return the checkout to go on in, restored if it was removed: the conversation names it."""
    if not workspace:
        if last and not repos.at(last.path):
            raise UsageError(
                f"{last.path}, where {last.name} worked, is gone. Start a new session."
            )
        return repos.require(last.path) if last else caller.checkout
    from pcc_session.checkout import worktrees
    from pcc_session.workspace import restoring

    if not workspace.is_open or not os.path.lexists(workspace.path):
        ended = restoring.latest_ended(caller, workspace.id)
        workspace = restoring.restore(caller, ended, name=None, kept=False)
    return worktrees.require(workspace)


def _reopen(
    caller: Caller,
    launcher: registration.Agent,
    checkout: Checkout,
    last: Session | None,
    talk: Conversation | None,
    request: placement.Request,
) -> placement.Placement:
    name = _former_name(caller, checkout, last) if request.name is None else request.name
    session = placement.place_in(caller, launcher, checkout, name, share=request.here)
    # An agent files a conversation under the very folder in which it began.
    if talk and files.is_within(talk.directory, checkout.path) and os.path.isdir(talk.directory):
        directory = talk.directory
    else:
        directory = placement.same_folder_in(checkout, caller)
    if checkout.path != caller.checkout.path:
        log.say(f"{session.name} goes on in {output.short_path(checkout.path)}.")
    return placement.Placement(session, directory)


def _former_name(caller: Caller, checkout: Checkout, last: Session | None) -> str | None:
    """Return the last session's name if it is free. In a workspace, a session has that one's."""
    if not last or last.address != last.id or workspaces.at(caller.db, last.repo, checkout.path):
        return None
    return None if names.in_use(caller.db, caller.repo, last.name) else last.name
