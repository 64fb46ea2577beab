"""What a supervisor needs of `pcc_common.agents`, under the names that extensions import."""

from pcc_common.agents import NAMES
from pcc_common.agents import under_supervisor as named
from pcc_common.agents.headless import Event
from pcc_common.agents.supervised import BRIDGED_TOOLS, WITHHELD_TOOLS, McpServer, Native, Setup

__all__ = [
    "BRIDGED_TOOLS",
    "NAMES",
    "WITHHELD_TOOLS",
    "Event",
    "McpServer",
    "Native",
    "Setup",
    "named",
]
