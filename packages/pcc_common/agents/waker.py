"""An agent's own way to take a prompt from another process while it waits for one."""

from collections.abc import Mapping
from typing import Protocol

Channel = dict[str, str]
PATIENCE = 20


class Waker(Protocol):
    def channel(
        self, pid: int, conversation: str | None, environment: Mapping[str, str]
    ) -> Channel | None:
        """Return how to reach the process PID, from the ENVIRONMENT of one of its hooks."""

    def holds_prompts(self, pid: int, permission_mode: str | None) -> bool:
        """Return whether it would have its person approve what comes on the channel."""

    def prompt(self, channel: Channel, text: str) -> None:
        """Start a turn with TEXT, or raise `PccError` or `OSError`."""
