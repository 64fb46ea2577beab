"""What comes of testing a commit."""

from typing import NamedTuple

from pcc_common.errors import Refused


class Verdict(NamedTuple):
    log: str
    failure: str | None = None
    """None if it passed, else a clause such as "the tests exited with 1"."""
    output: str | None = None
    """The end of the log, if it failed."""


class NoVerdict(Refused):
    """The commit could not be tested, which says nothing about it."""

    code = "no_verdict"


class Failed(Exception):
    """A step failed through the commit's own fault. The message is a `Verdict.failure`."""


class TimedOut(Failed):
    """It is still running, so the run can take no further command."""
