from typing import Any

import click

from pcc_common import agents
from pcc_common.caller import Caller
from pcc_common.cli import verb
from pcc_session import options
from pcc_session.launch import agent_process, known_agent, lifecycle
from pcc_session.launch.placement import Request


@verb
@options.placement
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def run(caller: Caller, command: tuple[str, ...], **request: Any) -> None:
    """Run an agent in this checkout if it is free, and otherwise in a workspace of its own.

    The terminal, signals and exit status are the agent's. When it ends, an empty workspace is
    removed and one with work is parked. An agent that pcc knows gets its hooks and MCP tools.

    Example: pcc-session run --name auth -- codex
    """
    if agent := agents.of_program(command[0]):
        known_agent.run(caller, agent, [*command], Request(**request))
    lifecycle.run(caller, agent_process.find([*command], caller.directory), Request(**request))


run.context_settings["allow_interspersed_args"] = False
