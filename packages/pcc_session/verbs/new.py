import os
import sys
from typing import Any

import click

from pcc_common import agents, inputs, output
from pcc_common.agents import terminal
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import UsageError
from pcc_common.output import Record
from pcc_session import options, records
from pcc_session.launch import agent_command, agent_process
from pcc_session.launch.agent_process import Command
from pcc_session.launch.placement import Request
from pcc_session.reaching import windows

_LONGEST_PROMPT = 100_000
"""In bytes. It becomes one argument, of which Linux allows 128 KiB."""


@verb
@click.argument("words", metavar="[NAME] [-- COMMAND...]", nargs=-1, type=click.UNPROCESSED)
@click.option("--agent", type=click.Choice(agents.NAMES), help=f"Who, if not {agents.DEFAULT}.")
@click.option("--prompt", metavar="TEXT", help="Its first prompt; `-` reads stdin.")
@options.placement
def new(
    caller: Caller, words: tuple[str, ...], agent: str | None, prompt: str | None, **given: Any
) -> Answer:
    """Start an agent in a workspace and a tmux window of its own, and stay where you are.

    The window opens in the current tmux session, or else in a detached one. COMMAND is the agent
    with flags of your own, or any other program, whose last argument the prompt then is.

    Examples:
      pcc-session new auth --prompt 'Add the login form'
      pcc-session new search -- codex --search
    """
    names, argv = _split([*words])
    if len(names) + (given["name"] is not None) > 1:
        raise UsageError("give one name. The prompt goes after --prompt, and a command after `--`.")
    if agent and argv and agents.of_program(argv[0]) != agent:
        raise UsageError(f"--agent {agent} and the command {argv[0]} exclude each other. Give one.")
    _ = caller.checkout
    argv = argv or [agent or agents.DEFAULT]
    command, placement = _command(caller, argv, prompt if prompt is None else _read(prompt))
    given.update(placement)
    request = Request(**given)
    name = names[0] if names else request.name
    request = request._replace(name=name, worktree=request.worktree or not request.here)
    program = agent_command.program(argv[0], argv[0], command.path)
    return Answer([records.session(windows.start(caller, command, program, request))], view=_line)


def _split(words: list[str]) -> tuple[list[str], list[str]]:
    """Return the words before `--` and after it. click has dropped it."""
    tails = (sys.argv[at + 1 :] for at, word in enumerate(sys.argv) if word == "--")
    after = next((tail for tail in tails if tail == words[len(words) - len(tail) :]), [])
    return words[: len(words) - len(after)], after


def _read(prompt: str) -> str:
    text = inputs.text("-", inputs.room_for(_LONGEST_PROMPT)) if prompt == "-" else prompt
    if text is None or len(os.fsencode(text)) > _LONGEST_PROMPT:
        raise UsageError("the prompt is over 100 kB. Put it in a file, and name that in a prompt.")
    if not text.strip():
        raise UsageError("the prompt is empty. Say what the agent should do, or leave it out.")
    return text


def _command(caller: Caller, argv: list[str], prompt: str | None) -> tuple[Command, dict[str, Any]]:
    """Return the command, and those of an agent's flags that were meant for pcc."""
    if not (agent := agents.of_program(argv[0])):
        return agent_process.find([*argv, *filter(None, [prompt])], caller.directory), {}
    adapter = agents.in_terminal(agent)
    call = terminal.parse(adapter.GRAMMAR, argv[1:])
    if not call.is_session or call.places_itself or adapter.reopening(call):
        raise UsageError(
            f"with these arguments {agent} starts no new conversation in the workspace. "
            "Leave them out, or go on with earlier work by `pcc session resume NAME`."
        )
    path = agent_command.locate(agent, argv[0], caller.directory)
    arguments = adapter.prompted(call.arguments, prompt) if prompt else call.arguments
    return agent_command.with_hooks(agent, path, arguments), call.placement


def _line(session: Record) -> str:
    name = session["name"]
    if not session["alive"]:
        return f"{output.bold(name)} has ended already. `pcc peek {name}` shows what it left."
    return f"{output.bold(name)} has started. Look with `pcc peek {name}`, or `pcc go {name}`."
