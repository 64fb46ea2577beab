"""OpenAI's Codex CLI. Its commands run in its own sandbox."""

import json
import shlex
from collections.abc import Mapping

from pcc_task.agents import Event, codex
from pcc_task.supervisor.natives import TOOL_SECONDS, McpServer, Setup

PERMISSIONS = "workspace-write"
OTHER_SIGN_INS = ()


def argv(setup: Setup, conversation: str | None) -> list[str]:
    return [
        *("exec", "--json", "--sandbox", PERMISSIONS),
        *([f"--model={setup.options.model}"] if setup.options.model else []),
        *(["resume", conversation] if conversation else []),
        "-",
    ]


def variables(setup: Setup) -> Mapping[str, str]:
    return {"CODEX_HOME": f"{setup.home}/.codex"}


def files(setup: Setup) -> Mapping[str, str]:
    lines = [line for server in setup.servers for line in _section(setup, server)]
    rule = 'prefix_rule(pattern={}, decision="allow")\n'
    settings = ".codex/config.toml"
    return {
        settings: codex.home_files(setup.launch)[settings] + "\n".join(lines) + "\n",
        ".codex/rules/pcc.rules": "".join(
            rule.format(_toml(shlex.split(command))) for command in setup.commands
        ),
    }


def _section(setup: Setup, server: McpServer) -> list[str]:
    settings = {
        "command": setup.program,
        "args": server.arguments,
        "env_vars": setup.server_variables,
        "required": True,
        "startup_timeout_sec": 120,
        "tool_timeout_sec": TOOL_SECONDS,
        "default_tools_approval_mode": "approve",
        "disabled_tools": server.withheld,
    }
    return [f"[mcp_servers.{server.name}]", *(f"{k} = {_toml(v)}" for k, v in settings.items())]


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def conversation(event: Event) -> object:
    return event.get("type") == "thread.started" and event.get("thread_id")


def is_speech(event: Event) -> bool:
    item = event.get("item")
    return isinstance(item, dict) and item.get("type") != "error"


def is_success(event: Event) -> bool:
    return event.get("type") == "turn.completed"
