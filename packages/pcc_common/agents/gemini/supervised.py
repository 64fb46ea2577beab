"""Gemini CLI under a supervisor."""

import json
from collections.abc import Mapping

from pcc_common.agents.gemini import headless, terminal
from pcc_common.agents.supervised import Setup
from pcc_common.agents.terminal import TOOL_SECONDS, shipped_script

PERMISSIONS = "auto_edit"
OTHER_SIGN_INS = ()


def argv(setup: Setup, conversation: str | None) -> list[str]:
    return [
        *("--output-format", "stream-json", "--approval-mode", PERMISSIONS),
        *([f"--model={setup.options.model}"] if setup.options.model else []),
        *(["--resume", conversation] if conversation else []),
    ]


def variables(setup: Setup) -> Mapping[str, str]:
    return {"GEMINI_CLI_HOME": setup.home}


def files(setup: Setup) -> Mapping[str, str]:
    path = ".gemini/settings.json"
    settings = json.loads(headless.home_files(setup.launch)[path])
    # It would delete a conversation that has waited for 30 days.
    settings["general"]["sessionRetention"] = {"enabled": False}
    settings["tools"] = {"allowed": [f"run_shell_command({c})" for c in setup.commands]}
    settings["hooks"] = terminal.hooks(shipped_script())
    settings["mcpServers"] = {
        server.name: {
            "command": setup.program,
            "args": server.arguments,
            "env": {name: f"${name}" for name in setup.server_variables},
            "timeout": TOOL_SECONDS * 1000,
            "trust": True,
            "excludeTools": server.withheld,
        }
        for server in setup.servers
    }
    return {path: json.dumps(settings, indent=2)}
