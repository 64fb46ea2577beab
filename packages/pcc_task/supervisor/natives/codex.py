"""OpenAI's Codex CLI. Its commands run in its own sandbox."""

import json
import shlex
from collections.abc import Mapping

from pcc_task.agents import Event, codex
from pcc_task.supervisor.natives import SERVER, TOOL_SECONDS, Setup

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
    server = {
        "command": setup.server,
        "env_vars": setup.server_variables,
        "required": True,
        "startup_timeout_sec": 120,
        "tool_timeout_sec": TOOL_SECONDS,
        "default_tools_approval_mode": "approve",
        "disabled_tools": setup.withheld,
    }
    lines = [f"[mcp_servers.{SERVER}]", *(f"{key} = {_toml(v)}" for key, v in server.items())]
    rule = 'prefix_rule(pattern={}, decision="allow")\n'
    settings = ".codex/config.toml"
    return {
        settings: codex.home_files(setup.launch)[settings] + "\n".join(lines) + "\n",
        ".codex/rules/pcc.rules": "".join(
            rule.format(_toml(shlex.split(command))) for command in setup.commands
        ),
    }


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def conversation(event: Event) -> object:
    return event.get("type") == "thread.started" and event.get("thread_id")


def is_speech(event: Event) -> bool:
    item = event.get("item")
    return isinstance(item, dict) and item.get("type") != "error"


def is_success(event: Event) -> bool:
    return event.get("type") == "turn.completed"
