"""The MCP server in Claude Code's configuration."""

import os

from pcc_common import places
from pcc_front.install.integrations import GLOBAL, LOCAL, json_entries, state_of
from pcc_front.settings_files.json_file import JsonFile

_ENTRY = ("mcpServers", "parallel-cc")


class McpServer:
    name = "mcp"

    def __init__(self, checkout: str | None = None) -> None:
        self.scope = LOCAL if checkout else GLOBAL
        folder = checkout or os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~")
        self.path = os.path.abspath(f"{folder}/{'.mcp.json' if checkout else '.claude.json'}")

    def state(self) -> str:
        file = JsonFile(self.path)
        return state_of(file.get(_ENTRY), _wanted(file))

    def install(self) -> None:
        file = JsonFile(self.path)
        mode = 0o600 if self.scope == GLOBAL else 0o666
        json_entries.add(file, [(_ENTRY, _wanted(file))], mode=mode)

    def uninstall(self) -> None:
        file = JsonFile(self.path)
        json_entries.drop(file, _ENTRY)
        json_entries.save_dropped(file)


def _wanted(file: JsonFile) -> object:
    """The plugin's entry over the user's, whose `env` stays.

    Claude Code leaves a plugin's server out when an installed one has the very same command.
    """
    theirs = file.get(_ENTRY)
    ours = JsonFile(places.shipped("hooks", ".mcp.json")).get(_ENTRY)
    return theirs | ours if isinstance(theirs, dict) else ours
