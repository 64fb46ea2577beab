"""What an inspection reports."""

from collections.abc import Sequence
from typing import NamedTuple

from pcc_common.output import Record
from pcc_common.system import log

MARKERS, UNDOES, DUPLICATE, MIGRATION = "markers", "undoes", "duplicate", "migration"
_DESCRIBED = 5


class Clash(NamedTuple):
    """One thing that two sides both added: a definition, a key, or a place among migrations."""

    kind: str
    path: str
    """The file that has the second side's addition."""
    other_path: str
    """The file that has the first side's."""
    name: str
    problem: str
    """What is wrong, as a clause that names neither side."""


class Finding(NamedTuple):
    kind: str
    path: str
    other: str | None
    """The workspace whose landed work is affected, or else the target."""
    commit: str | None
    """The commit of that work."""
    name: str | None
    """The definition, key or migration that was added twice."""
    message: str

    def record(self) -> Record:
        return self._asdict()


def describe(findings: Sequence[Finding]) -> str:
    """Return the first few messages as one paragraph."""
    messages = [finding.message for finding in findings[:_DESCRIBED]]
    if rest := findings[_DESCRIBED:]:
        messages.append(f"There is more in {log.listed((found.path for found in rest), 20)}.")
    return log.printable(" ".join(messages))
