"""Claude Code under a supervisor. pcc's plugin brings the hooks and the MCP server."""

import json
from collections.abc import Mapping

from pcc_common import places
from pcc_common.agents.supervised import Setup
from pcc_common.agents.terminal import SERVER

PERMISSIONS = "acceptEdits"
OTHER_SIGN_INS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX")

_TOOLS = f"mcp__plugin_pcc_{SERVER}"


def argv(setup: Setup, conversation: str | None) -> list[str]:
    _, *more = setup.servers
    listed = {s.name: {"command": setup.program, "args": s.arguments} for s in more}
    allowed = [_TOOLS, *(f"mcp__{name}" for name in listed)]
    return [
        *("-p", "--output-format", "stream-json", "--verbose", "--permission-mode", PERMISSIONS),
        *("--plugin-dir", places.shipped("hooks")),
        *([f"--mcp-config={json.dumps({'mcpServers': listed})}"] if listed else []),
        *("--allowedTools", *allowed, *(f"Bash({command}:*)" for command in setup.commands)),
        *(f"--disallowedTools={_TOOLS}__{tool}" for tool in setup.withheld),
        *([f"--model={setup.options.model}"] if setup.options.model else []),
        *(["--resume", conversation] if conversation else []),
    ]


def variables(setup: Setup) -> Mapping[str, str]:
    return {"CLAUDE_CONFIG_DIR": f"{setup.home}/.claude"}


def files(setup: Setup) -> Mapping[str, str]:
    # It would delete a conversation that has waited for 30 days.
    return {".claude/settings.json": '{"cleanupPeriodDays": 3650}\n'}
