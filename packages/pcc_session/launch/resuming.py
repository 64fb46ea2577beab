"""Going back to the checkout, and the conversation, of an earlier session."""

import os
from typing import NoReturn

from pcc_common import output
from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.state import sessions, workspaces
from pcc_common.state.sessions import Session
from pcc_common.state.workspaces import Workspace
from pcc_common.system import files, log
from pcc_common.vcs import repos
from pcc_common.vcs.repos import Checkout
from pcc_session.launch import agent_process, claude, lifecycle, placement
from pcc_session.launch.agent_process import Command
from pcc_session.recovery import interrupted
from pcc_session.registry import conversations, names
from pcc_session.registry.conversations import Conversation


def resume(caller: Caller, name: str, argv: list[str]) -> NoReturn:
    """Reopen NAME with ARGV, or with the program that ran there last."""
    interrupted.recover(caller)
    workspace = workspaces.find(caller.db, caller.repo.key, name)
    last = sessions.find(caller.db, caller.repo.key, name)
    if workspace and (workspace.is_open or not last or last.started_at < workspace.created_at):
        last = next(reversed(sessions.select(caller.db, "address = ?", workspace.id)), None)
    elif last:
        workspace = workspaces.by_id(caller.db, last.address)
    else:
        raise UsageError(f"there is no workspace named {name!r}. See `pcc-session workspaces`.")

    talks = conversations.at(caller.db, last.address) if last else []
    talk = next((talk for talk in talks if talk.has_begun), None)
    program = argv[0] if argv else (last and last.program) or claude.NAME
    if program == claude.NAME:
        call = claude.parse(argv[1:], placement.Request())
        # With no word from its hooks, Claude Code knows best what was last said in this folder.
        unheard = last and last.program == claude.NAME and not talks
        again = ["--resume", talk.id] if talk else ["--continue"] if unheard else []
        command = claude.command(claude.locate(), ([] if call.reopens else again) + call.arguments)
    else:
        command = agent_process.find(argv or [program], caller.directory)
    checkout = _checkout(caller, workspace, last)
    _reopen(caller, command, program, checkout, last, talk, placement.Request())


def follow(caller: Caller, command: Command, call: claude.Call) -> NoReturn:
    """`claude --continue` and `claude --resume`, in the checkout that the conversation was in."""
    interrupted.recover(caller)
    last, talk = _latest(caller) if call.continues else _named(caller, call.conversation)
    if last and last.repo != caller.repo.key:
        caller = caller.at(last.repo)
        interrupted.recover(caller)
    workspace = workspaces.by_id(caller.db, last.address) if last else None
    checkout = _checkout(caller, workspace, last)
    _reopen(caller, command, claude.NAME, checkout, last, talk, call.request)


def _latest(caller: Caller) -> tuple[Session | None, Conversation | None]:
    """Of the conversations had in this checkout or launched from it, the last one to end."""
    condition = "repo = ?1 AND program = ?2 AND (path = ?3 OR origin = ?3)"
    found = sessions.select(
        caller.db, condition, caller.repo.key, claude.NAME, caller.checkout.path
    )
    live = {session.address for session in found if session.is_live}
    for session in sorted(found, key=lambda s: (s.address in live, -(s.ended_at or s.acted_at))):
        talks = conversations.at(caller.db, session.address)
        talk = next((talk for talk in talks if talk.has_begun), None)
        if talk or not talks:
            return session, talk
    return None, None


def _named(caller: Caller, wanted: str | None) -> tuple[Session | None, Conversation | None]:
    talk = conversations.by_id(caller.db, wanted) if wanted else None
    return (sessions.by_id(caller.db, talk.session) if talk else None), talk


def _checkout(caller: Caller, workspace: Workspace | None, last: Session | None) -> Checkout:
    """One that has been removed is restored: that is where the conversation's paths lead."""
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
    command: Command,
    program: str,
    checkout: Checkout,
    last: Session | None,
    talk: Conversation | None,
    request: placement.Request,
) -> NoReturn:
    name = _former_name(caller, checkout, last) if request.name is None else request.name
    session = placement.reseat(
        caller, lifecycle.launcher(program), checkout, name, share=request.here
    )
    # Claude Code files a conversation under the very folder in which it began.
    if talk and files.is_within(talk.directory, checkout.path) and os.path.isdir(talk.directory):
        directory = talk.directory
    else:
        directory = placement.same_folder_in(checkout, caller)
    if checkout.path != caller.checkout.path:
        log.say(f"{session.name} goes on in {output.short_path(checkout.path)}.")
    lifecycle.attend(caller, command, placement.Seat(session, directory))


def _former_name(caller: Caller, checkout: Checkout, last: Session | None) -> str | None:
    """In a workspace the session has that one's name."""
    if not last or last.address != last.id or workspaces.at(caller.db, last.repo, checkout.path):
        return None
    return None if names.in_use(caller.db, caller.repo, last.name) else last.name
