"""Codex under a supervisor. Its commands run in its own sandbox."""

import json
import shlex
from collections.abc import Mapping

import tomli_w

from pcc_common.agents.codex import headless, terminal
from pcc_common.agents.supervised import McpServer, Setup
from pcc_common.agents.terminal import TOOL_SECONDS

PERMISSIONS = "workspace-write"
OTHER_SIGN_INS = ()


def argv(setup: Setup, conversation: str | None) -> list[str]:
    return [
        *terminal.hook_flags(),
        *("exec", "--json", "--sandbox", PERMISSIONS),
        *([f"--model={setup.options.model}"] if setup.options.model else []),
        *(["resume", conversation] if conversation else []),
        "-",
    ]


def variables(setup: Setup) -> Mapping[str, str]:
    return {"CODEX_HOME": f"{setup.home}/.codex"}


def files(setup: Setup) -> Mapping[str, str]:
    servers = {server.name: _entry(setup, server) for server in setup.servers}
    settings = {**headless.settings(setup.launch), "mcp_servers": servers}
    patterns = (json.dumps(shlex.split(command), ensure_ascii=False) for command in setup.commands)
    return {
        ".codex/config.toml": tomli_w.dumps(settings),
        ".codex/rules/pcc.rules": "".join(
            f'prefix_rule(pattern={pattern}, decision="allow")\n' for pattern in patterns
        ),
    }


def _entry(setup: Setup, server: McpServer) -> dict[str, object]:
    return {
        "command": setup.program,
        "args": server.arguments,
        "env_vars": setup.server_variables,
        "required": True,
        "startup_timeout_sec": 120,
        "tool_timeout_sec": TOOL_SECONDS,
        "default_tools_approval_mode": "approve",
        "disabled_tools": server.withheld,
    }
