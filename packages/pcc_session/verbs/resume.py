import click

from pcc_common.caller import Caller
from pcc_common.cli import verb
from pcc_session.launch import resuming


@verb
@click.argument("name")
@click.argument("command", nargs=-1, type=click.UNPROCESSED)
def resume(caller: Caller, name: str, command: tuple[str, ...]) -> None:
    """Reopen the workspace NAME, with its conversation if the agent is Claude Code.

    Without a COMMAND, the program that ran there last is started, with no arguments. A workspace
    that was removed is restored first.

    Examples:
      pcc-session resume auth
      pcc-session resume auth -- codex resume --last
    """
    resuming.resume(caller, name, [*command])
