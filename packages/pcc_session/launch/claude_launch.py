"""Starting Claude Code, whose own arguments may ask to resume a conversation."""

import os
from typing import NoReturn

from pcc_common import places
from pcc_common.caller import Caller
from pcc_common.state import sessions
from pcc_session.launch import agent_process, claude, degraded_launch, lifecycle, placement
from pcc_session.launch.agent_process import Command


def run_claude(caller: Caller, call: claude.Call, path: str | None = None) -> NoReturn:
    path = path or claude.locate()
    if not call.is_session or not caller.in_repository:
        agent_process.become(
            Command(path, [claude.NAME, *call.arguments]), caller.directory, os.environ
        )
    command = claude.command(path, call.arguments)
    if call.places_itself:  # Its hooks enter it as a session, wherever it ends up.
        env = {name: value for name, value in os.environ.items() if name != sessions.ID_VARIABLE}
        agent_process.become(command, caller.directory, env | {"PCC_COMMANDS": places.commands()})
    agent = lifecycle.launcher(claude.NAME)
    with degraded_launch.on_a_fault(caller, command, agent, call.request):
        if call.reopens and not (call.request.worktree or call.request.base):
            from pcc_session.launch import resuming

            resuming.follow(caller, command, call)
        lifecycle.attend(caller, command, placement.seat(caller, agent, call.request))
