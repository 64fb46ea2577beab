"""What a task needs of `pcc_common.agents`, under the names that extensions import from here."""

from pcc_common.agents import COMMAND, DEFAULT, NAMES, NONE, named, of_program
from pcc_common.agents.headless import (
    OVERLOADED,
    RATE_LIMITED,
    REFUSED,
    Agent,
    Event,
    Launch,
    Report,
    Tokens,
    Trouble,
    action,
    amount,
    plain,
    progress,
)

__all__ = [
    "COMMAND",
    "DEFAULT",
    "NAMES",
    "NONE",
    "OVERLOADED",
    "RATE_LIMITED",
    "REFUSED",
    "Agent",
    "Event",
    "Launch",
    "Report",
    "Tokens",
    "Trouble",
    "action",
    "amount",
    "named",
    "of_program",
    "plain",
    "progress",
]
