"""The files that git knows in a folder, tracked or not."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress

from pcc_common.errors import PccError
from pcc_common.vcs import git, repos

_FRESH_SECONDS = 1


class Listing:
    """The files that git knows in a folder.

    git starts at once. Read `tracked` first: `untracked` takes longer.
    """

    def __init__(self, directory: str) -> None:
        self.started_at = time.monotonic()
        self._index = git.start(directory, "ls-files", "-z", "--stage")
        self._others = git.start(directory, "ls-files", "-z", "--others", "--exclude-standard")

    def tracked(self) -> tuple[list[str], list[str]]:
        """Return the tracked paths, and the submodules among them."""
        rows = os.fsdecode(b"\0" + git.finish(self._index).stdout)
        # A file in conflict has a row for each side.
        names = list(dict.fromkeys(re.findall("\t([^\0]*)", rows)))
        return names, re.findall("\x00160000 [^\t]*\t([^\0]*)", rows)

    def untracked(self) -> list[str]:
        """Return the untracked paths. A nested repository is one name, which ends in a slash."""
        return os.fsdecode(git.finish(self._others).stdout).split("\0")[:-1]


_foreseen: dict[str, Listing] = {}


def foresee(arguments: Sequence[str]) -> None:
    """Start git's listing for `push SRC` while click loads. A wrong guess is never used."""
    if len(arguments) > 1 and arguments[0] == "push" and os.path.isdir(arguments[1]):
        with suppress(PccError, OSError):
            if repos.find(directory := os.path.realpath(arguments[1])):
                _foreseen[directory] = Listing(directory)


def of(directory: str) -> Listing:
    early = _foreseen.pop(directory, None)
    # The push may have waited for another sync to end.
    is_fresh = early and time.monotonic() - early.started_at < _FRESH_SECONDS
    return early if early and is_fresh else Listing(directory)
