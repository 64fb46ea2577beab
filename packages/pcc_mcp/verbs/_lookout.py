import click

from pcc_common.caller import Caller
from pcc_common.cli import verb
from pcc_mcp import loading, settings
from pcc_mcp.bridge.endpoint import Endpoint


@verb
@click.argument("url")
def lookout(caller: Caller, url: str) -> None:
    """Keep an agent present at URL and watch its reviews, until stdin ends. A supervisor runs this.

    Example: echo | PCC_AGENT_ID=g-0123456789ab pcc-mcp lookout https://boxes.example.com/mcp
    """
    endpoint = Endpoint.read(url, caller.config)
    with loading.quickly():
        from pcc_mcp.bridge.lookout import Lookout
    Lookout(endpoint, max(caller.config.get(settings.POLL), 0.1)).run()
