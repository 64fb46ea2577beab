"""Holds: why a workspace must not land unless a person accepts that."""

from typing import NamedTuple

TASK_RUNNING = "task_running"
WORK_IN_BOX = "work_in_box"
"""The task's result could not be fetched, and its box was kept."""
TASK_FAILED = "task_failed"
RISKY_CHANGES = "risky_changes"
"""The task changed files that could run code on this machine."""
REPAIRING = "repairing"
"""An agent is repairing it, or it is the scratch copy in which one does."""
REPAIR_HELD = "repair_held"
"""Its repair did something that a person must look at, such as deleting a test."""
REBUILT = "rebuilt"
"""The store was lost, and with it any earlier hold."""
UNKNOWN = "unknown"
"""Set by a release that stored only the text."""


class Hold(NamedTuple):
    kind: str
    """One of the names above. Code decides by this."""
    text: str
    """The reason, for a person. It can follow "because"."""

    @property
    def is_under_way(self) -> bool:
        """Whether an agent's work has yet to arrive. Then there is nothing to accept."""
        return self.kind in (TASK_RUNNING, WORK_IN_BOX, REPAIRING)


def waiting_advice(name: str) -> str:
    """Return the way out of a hold that `is_under_way`."""
    return f"Wait for it with `pcc task wait {name}`, or stop it with `pcc task kill {name}`."
