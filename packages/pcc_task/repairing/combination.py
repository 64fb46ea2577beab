"""A workspace's work put on the newest target, with markers around what is unsettled."""

from typing import NamedTuple

from pcc_common.output import Record


class Combination(NamedTuple):
    target: str
    onto: str
    """The target's commit."""
    fork: str
    tip: str
    """The workspace's own commits are `fork..tip`."""
    commit: str
    replayed: bool
    """Whether `commit` ends a copy of those on `onto`. If not, it is one commit for them all."""
    conflicts: list[str]

    @classmethod
    def of(cls, record: Record) -> "Combination":
        """Read a record of `pcc-merge combine`."""
        return cls(*(record[name] for name in cls._fields))
