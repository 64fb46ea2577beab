import gc
import sys

from pcc_common import log
from pcc_common.caller import Caller
from pcc_common.cli import verb


@verb
def serve(caller: Caller) -> None:
    """Serve MCP on stdin and stdout, until stdin ends. An agent starts this; a person need not.

    Example: claude mcp add parallel-cc -- pcc-mcp
    """
    # The agent waits while the SDK loads, and collecting meanwhile would find nothing.
    gc.disable()
    from pcc_mcp import stdio

    gc.freeze()
    gc.enable()
    if sys.stdin.isatty():
        log.say("waiting for an MCP client on stdin. `parallel-cc install --mcp` sets one up.")
    stdio.serve(caller.directory)
