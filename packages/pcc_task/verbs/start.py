import click

from pcc_common import agents
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import UsageError
from pcc_common.system import urls
from pcc_task.supervisor import arguments, control, natives, registry, turn_environment

_PROVIDERS = {name: name for name in natives.NAMES} | {"claude-code": "claude"}


@verb
@click.argument("again", metavar="[NAME]...", nargs=-1)
@click.option("--agent", type=click.Choice(natives.NAMES), help=f"By default, {agents.DEFAULT}.")
@click.option("--provider", type=click.Choice(_PROVIDERS), help="Another spelling of --agent.")
@click.option("--cli", metavar="PATH", help="The agent's program, if it is not on PATH.")
@click.option("--model", help="Instead of the agent's own choice.")
@click.option("--name", help="Its session's name. One is made up otherwise.")
@click.option("--worktree", is_flag=True, help="A workspace even if this checkout is free.")
@click.option("--bridge", metavar="URL", help="Use that remote server for boxes and reviews.")
@click.option("--allow", multiple=True, metavar="WORDS", help="Allow commands that start so.")
@click.option(
    "--allow-tool", multiple=True, type=click.Choice(natives.WITHHELD_TOOLS), help="Offer it too."
)
@arguments.prompt
@arguments.wait
def start(
    caller: Caller,
    again: tuple[str, ...],
    agent: str | None,
    provider: str | None,
    cli: str | None,
    model: str | None,
    name: str | None,
    worktree: bool,
    bridge: str | None,
    allow: tuple[str, ...],
    allow_tool: tuple[str, ...],
    prompt: str | None,
    prompt_file: str | None,
    wait: bool,
) -> Answer:
    """Keep an agent's conversation here, and resume it for each prompt and each report.

    With NAME, start that supervisor again.

    Example: pcc-task start --agent claude --prompt 'Add a login page, then ask for a review'
    """
    text = control.read_prompt(caller, prompt, prompt_file)
    if agent and provider:
        raise UsageError("--provider is another spelling of --agent. Give one of them.")
    agent = _PROVIDERS[provider] if provider else agent
    if again:
        if agent or cli or model or name or worktree or bridge or allow or allow_tool:
            raise UsageError("a supervisor starts again as it was. Leave out the flags, or NAME.")
        found = [
            control.send(caller.db, supervisor, text)
            for supervisor in arguments.chosen(caller, again)
        ]
        return arguments.answer(caller, found, wait=wait)
    if not text:
        raise UsageError("a new supervisor needs a first prompt. Give --prompt or --prompt-file.")
    agent = agent or agents.DEFAULT
    base_url = turn_environment.base_url(agent)
    options = registry.Options(
        agent,
        control.locate(caller, agent, cli),
        model,
        # One with a password in it is a secret, and must be exported again for a restart.
        None if base_url and "@" in base_url else base_url,
        [control.checked_command(command) for command in allow],
        list(allow_tool),
        worktree,
        bridge and urls.checked_url(bridge, "--bridge"),
    )
    return arguments.answer(caller, [control.create(caller, options, name, text)], wait=wait)
