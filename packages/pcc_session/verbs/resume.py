import click

from pcc_common.caller import Caller
from pcc_common.cli import verb
from pcc_session.launch import resuming


@verb
@click.argument("name")
@click.option("--headless", is_flag=True, help="Take one turn, with the prompt from stdin.")
@click.argument("command", nargs=-1, type=click.UNPROCESSED)
def resume(caller: Caller, name: str, command: tuple[str, ...], headless: bool) -> None:
    """Reopen the workspace NAME, with its agent's conversation.

    Without a COMMAND, the program that ran there last is started, with no arguments. A workspace
    that was removed is restored first. With --headless the agent may edit, under your own
    permission rules, and prints its stream of JSON.

    Examples:
      pcc-session resume auth
      pcc-session resume auth -- codex --search
    """
    resuming.resume(caller, name, [*command], headless=headless)
