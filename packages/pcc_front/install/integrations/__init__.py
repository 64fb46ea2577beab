"""The things that `pcc install` puts into users' files, one module a kind."""

from typing import Protocol

INSTALLED, OUTDATED, ABSENT = "installed", "outdated", "absent"
GLOBAL, LOCAL = "global", "local"
MARK = "# parallel-cc"
"""Ends each line that pcc adds to a script, so that any release can find it."""


class Piece(Protocol):
    name: str
    """The flag of `install` that stands for it."""
    scope: str
    path: str

    def state(self) -> str: ...

    def install(self) -> None:
        """Add it, or bring it up to date."""

    def uninstall(self) -> None: ...


def state_of(found: object, wanted: object) -> str:
    return ABSENT if not found else INSTALLED if found == wanted else OUTDATED
