"""The MCP server in an agent's settings, which are JSON or TOML."""

from typing import Any

from pcc_common import agents
from pcc_front.install.integrations import GLOBAL, LOCAL, json_entries, state_of, toml_tables
from pcc_front.settings_files.json_file import JsonFile


class McpServer:
    name = "mcp"

    def __init__(self, checkout: str | None = None, agent: str = agents.DEFAULT) -> None:
        self.scope, self.agent = LOCAL if checkout else GLOBAL, agent
        self.path, entries = agents.in_terminal(agent).mcp_server(checkout)
        ((self._keys, self._ours),) = entries.items()
        self._is_toml = self.path.endswith(".toml")

    def state(self) -> str:
        return state_of(self._found(), self._wanted())

    def install(self) -> None:
        mode = 0o600 if self.scope == GLOBAL else 0o666
        if self._is_toml:
            toml_tables.add(self.path, {self._keys: self._wanted()}, self.name, mode=mode)
        else:
            entries = [(self._keys, self._wanted())]
            json_entries.add(JsonFile(self.path), entries, self.name, mode=mode)

    def uninstall(self) -> None:
        if self._is_toml:
            toml_tables.drop(self.path, [self._keys], self.name)
        else:
            json_entries.drop(file := JsonFile(self.path), self._keys)
            json_entries.save_dropped(file, self.name)

    def _found(self) -> Any:
        if self._is_toml:
            return toml_tables.get(self.path, self._keys)
        return JsonFile(self.path).get(self._keys)

    def _wanted(self) -> dict[str, Any]:
        """Return our entry over the user's, whose other keys, such as `env`, stay."""
        theirs = self._found()
        return theirs | self._ours if isinstance(theirs, dict) else self._ours
