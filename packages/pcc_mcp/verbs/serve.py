import sys
from collections.abc import Iterator
from typing import Any

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.config import Config
from pcc_common.errors import UsageError
from pcc_common.output import Record
from pcc_common.system import log
from pcc_mcp import loading
from pcc_mcp.remote.address import PORT, Address

_FILE = click.Path(exists=True, dir_okay=False)


@verb
@click.option("--http", is_flag=True, help="Serve boxes to other machines, over HTTP.")
@click.option(
    "--host", default="127.0.0.1", metavar="ADDRESS", help="Listen there, not on loopback."
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=PORT, metavar="N", help=f"{PORT}; 0 picks one."
)
@click.option("--url", metavar="URL", help="The address that callers use, if it is another.")
@click.option("--tls-cert", "certificate", type=_FILE, help="A certificate chain, in PEM.")
@click.option("--tls-key", "private_key", type=_FILE, help="Its private key.")
@click.option("--behind-proxy", is_flag=True, help="A proxy in front does the TLS.")
def serve(caller: Caller, http: bool, **where: Any) -> Answer | None:
    """Serve MCP on stdin and stdout, until stdin ends. An agent starts this; a person need not.

    With --http, serve boxes, their logs and reviews to whoever has a key from `pcc-mcp keys`.

    Examples:
      claude mcp add parallel-cc -- pcc-mcp
      pcc-mcp serve --http
    """
    address = Address(**where)
    if http:
        address.check()
        return Answer(_serve_http(address), view=lambda it: f"Serving MCP at {it['url']}")
    if address != Address():
        raise UsageError("those flags are for the HTTP server. Add --http.")
    with loading.quickly():
        from pcc_mcp import stdio
    if sys.stdin.isatty():
        log.say("waiting for an MCP client on stdin. `pcc install --mcp` sets one up.")
    stdio.serve(caller.directory)
    return None


def _serve_http(address: Address) -> Iterator[Record]:
    with loading.quickly():
        from pcc_mcp.remote import app, keys, limits
    site = app.Site(address, limits.Limits.read(Config(None)))
    if not keys.select(site.db, "revoked_at IS NULL"):
        log.say("nobody can use this server yet. Make a key with `pcc-mcp keys add NAME`.")
    yield {"type": "listening", "url": site.url}
    site.run()
