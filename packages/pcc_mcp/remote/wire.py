"""What a bridge says of its conversation, on each request."""

import re

AGENT_HEADER = "X-Psbx-Agent"
AGENT_ID = re.compile(r"[\x21-\x7e]{1,200}")
TOOL_TIMEOUT_HEADER = "X-Pcc-Tool-Timeout"
SUPERVISED_HEADER = "X-Pcc-Supervised"
