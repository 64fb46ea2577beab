"""What the server and a bridge must say alike."""

import re

INSTRUCTIONS = (
    "These tools run commands in isolated boxes on another machine. Start a box, fill it with "
    "sandbox_sync, run commands, pull what you need, and stop it."
)

AGENT_HEADER = "X-Psbx-Agent"
AGENT_ID = re.compile(r"[\x21-\x7e]{1,200}")
TOOL_TIMEOUT_HEADER = "X-Pcc-Tool-Timeout"
SUPERVISED_HEADER = "X-Pcc-Supervised"

STAGING = ".pcc-bridge"
"""The folder in a box through which a bridge syncs."""
SYNC_STEP = re.compile(
    r"sh \.pcc-bridge/\w+/run|rm -rf \.pcc-bridge/\w+; rmdir \.pcc-bridge 2>/dev/null; true"
)
"""The commands that it runs there."""
