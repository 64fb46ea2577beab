import click

from pcc_common.caller import Caller
from pcc_common.cli import verb
from pcc_task.supervisor import registry, servers


@verb
@click.argument("name")
@click.argument("url")
@click.argument("lookout", metavar="COMMAND...", nargs=-1, required=True)
def attach(caller: Caller, name: str, url: str, lookout: tuple[str, ...]) -> None:
    """Have the supervisor NAME watch the server at URL through COMMAND. A bridge runs this itself.

    Example: pcc-task attach login "$url" -- pcc-mcp lookout "$url"
    """
    servers.attach(caller.db, registry.named(caller, name), url, lookout)
