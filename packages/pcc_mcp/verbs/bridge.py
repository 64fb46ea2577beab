import sys

import click

from pcc_common.caller import Caller
from pcc_common.cli import verb
from pcc_common.system import log
from pcc_mcp import loading
from pcc_mcp.bridge.endpoint import Endpoint


@verb
@click.argument("url", required=False)
def bridge(caller: Caller, url: str | None) -> None:
    """Offer the tools of the server at URL on stdin and stdout, and sync files with its boxes.

    It signs in through the browser, or with the key in PCC_BRIDGE_KEY.

    Example: claude mcp add boxes -- pcc-mcp bridge https://boxes.example.com/mcp
    """
    endpoint = Endpoint.read(url, caller.config)
    with loading.quickly():
        from pcc_mcp.bridge import stdio
    if sys.stdin.isatty():
        log.say("waiting for an MCP client on stdin. Signing in works without one.")
    stdio.serve(endpoint, caller.directory)
