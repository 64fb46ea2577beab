"""Starting an agent that pcc knows, whose arguments may ask for no session, or an earlier one."""

import os
from typing import NoReturn

from pcc_common import agents, places
from pcc_common.agents import terminal
from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.state import sessions
from pcc_session.launch import agent_command, agent_process, degraded_launch, lifecycle, placement
from pcc_session.launch.agent_process import Command


def run(caller: Caller, agent: str, argv: list[str], request: placement.Request) -> NoReturn:
    adapter = agents.in_terminal(agent)
    call = terminal.parse(adapter.GRAMMAR, argv[1:])
    request = request._replace(**call.placement)
    path = agent_command.locate(agent, argv[0], caller.directory)
    if not call.is_session or not caller.in_repository:
        agent_process.become(Command(path, [agent, *call.arguments]), caller.directory, os.environ)
    command = agent_command.with_hooks(agent, path, call.arguments)
    if call.places_itself and (request.branch or request.pr):
        raise UsageError(f"{agent} was told to choose its own checkout. Drop --branch or --pr.")
    if call.places_itself:  # Its hooks enter it as a session, wherever it ends up.
        env = {name: value for name, value in os.environ.items() if name != sessions.ID_VARIABLE}
        env |= {"PCC_COMMANDS": places.commands(), **command.variables(caller.directory)}
        agent_process.become(command, caller.directory, env)
    launcher = lifecycle.launcher(agent_command.program(agent, argv[0], path))
    with degraded_launch.on_a_fault(caller, command, launcher, request):
        if (wanted := adapter.reopening(call)) and not request.wants_its_own:
            from pcc_session.launch import resuming

            resuming.follow(caller, command, launcher, wanted, request)
        lifecycle.run_and_wait(caller, command, placement.place(caller, launcher, request))
