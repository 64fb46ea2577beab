"""An agent under a supervisor: how to run a turn on this machine, with permission checks on."""

import os
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from pcc_common import places
from pcc_common.agents.headless import Launch
from pcc_common.agents.terminal import FOR_THE_SERVER, SERVER

BRIDGE = "boxes"

REVIEW_COMMANDS = ("pcc-review request", "pcc-review wait", "pcc-review report")
WITHHELD_TOOLS = ("land_workspace", "execute_in_sandbox")
"""The one runs the agent's code on this machine, in the tests; the other starts more agents."""
_OF_BOXES = "start exec status list stop sync pull get review report takeover feedback"
BRIDGED_TOOLS = (*(f"sandbox_{name}" for name in _OF_BOXES.split()), "logs_tail", "logs_search")
"""With a bridge they are its alone, or the agent would choose between two of each."""


class Options(NamedTuple):
    agent: str
    cli: str
    model: str | None
    base_url: str | None
    commands: list[str]
    """Shell commands that it may run, by their first words."""
    tools: list[str]
    """MCP tools that would otherwise be withheld."""
    worktree: bool
    bridge: str | None = None
    """The remote server that has its boxes and takes its reviews."""


class McpServer(NamedTuple):
    name: str
    arguments: list[str]
    withheld: list[str]


class Setup(NamedTuple):
    options: Options
    home: str
    environment: Mapping[str, str]

    @property
    def launch(self) -> Launch:
        return Launch(self.options.model, base_url=self.options.base_url)

    @property
    def commands(self) -> list[str]:
        return [*REVIEW_COMMANDS, *self.options.commands]

    @property
    def withheld(self) -> list[str]:
        bridged = BRIDGED_TOOLS if self.options.bridge else ()
        return [tool for tool in (*WITHHELD_TOOLS, *bridged) if tool not in self.options.tools]

    @property
    def program(self) -> str:
        return os.path.join(places.commands(), "pcc-mcp")

    @property
    def servers(self) -> list[McpServer]:
        own, url = McpServer(SERVER, [], self.withheld), self.options.bridge
        return [own, McpServer(BRIDGE, ["bridge", url], [])] if url else [own]

    @property
    def server_variables(self) -> list[str]:
        """The variables that the MCP servers need, for an agent that passes on only named ones."""
        return sorted(filter(FOR_THE_SERVER.match, self.environment))


class Native(Protocol):
    PERMISSIONS: str
    OTHER_SIGN_INS: tuple[str, ...]
    """Variables that serve on this machine in place of a credential."""

    def argv(self, setup: Setup, conversation: str | None) -> list[str]:
        """Return the arguments after the program. The prompt comes on stdin."""

    def variables(self, setup: Setup) -> Mapping[str, str]: ...

    def files(self, setup: Setup) -> Mapping[str, str]:
        """Return its settings, by path in the private folder."""
