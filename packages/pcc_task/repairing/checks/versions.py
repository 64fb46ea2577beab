"""The versions of the files that a repair is judged by."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pcc_common.vcs import git

_LARGEST_TEXT = 2 << 20
_MARKER = re.compile(r"^(<{7}|>{7})( |\r?$)", re.MULTILINE)
_HUNK = re.compile(r"^<{7}(?: [^\n]*|\r)?\n.*?^>{7}(?: [^\n]*|\r)?$", re.MULTILINE | re.DOTALL)
_COMMENT = re.compile(r"\s*(#(?![\[!]|include|define)|//|/\*|\* |\*/|-- |<!--)")


class Version:
    """One commit's or tree's files. A file that is absent, binary or huge has no text."""

    def __init__(self, directory: str, revision: str, blobs: dict[str, str]) -> None:
        rows = (row.split("\t", 1) for row in git.fields(directory, "ls-tree", "-rz", revision))
        self.entries = {path: tuple(about.split()[::2]) for about, path in rows}
        """The mode and the object of each path."""
        self._blobs = blobs

    def text(self, path: str) -> str:
        return self._blobs.get(self.entries[path][1], "") if path in self.entries else ""

    def lines(self, path: str) -> Counter[str]:
        return line_counts(self.text(path))

    def differences(self, other: "Version") -> set[str]:
        return {path for path, _ in self.entries.items() ^ other.entries.items()}


class Versions(NamedTuple):
    began: Version
    """Where the work began, before any earlier repair put it on a newer target."""
    fork: Version
    """What the workspace's own commits build on."""
    own: Version
    target: Version
    combined: Version
    """What the agent was given."""
    repaired: Version
    conflicts: frozenset[str]
    touched: list[str]
    """The paths that the agent changed."""

    @classmethod
    def read(
        cls,
        directory: str,
        revisions: tuple[str, str, str, str, str, str],
        conflicts: Iterable[str],
        also: Iterable[str] = (),
    ) -> "Versions":
        """Load the files that the workspace or the agent changed, and ALSO.

        REVISIONS are in the order of the fields.
        """
        blobs: dict[str, str] = {}
        loaded = {revision: Version(directory, revision, blobs) for revision in set(revisions)}
        began, fork, own, target, combined, repaired = (loaded[name] for name in revisions)
        touched, conflicts = combined.differences(repaired), frozenset(conflicts)
        paths = touched | conflicts | fork.differences(own) | set(also)
        entries = (version.entries.get(path) for version in loaded.values() for path in paths)
        blobs.update(_texts(directory, {entry[1] for entry in entries if entry}))
        return cls(began, fork, own, target, combined, repaired, conflicts, sorted(touched))


def line_counts(text: str) -> Counter[str]:
    """Count the lines that are not blank, whatever their spacing."""
    return Counter(" ".join(words) for line in text.split("\n") if (words := line.split()))


def is_comment(line: str) -> bool:
    return _COMMENT.match(line) is not None


def words(lines: Iterable[str]) -> set[str]:
    return {word for line in lines for word in re.findall(r"\w+", line)}


def marker_count(text: str) -> int:
    return len(_MARKER.findall(text))


def hunks(text: str) -> list[re.Match[str]]:
    """Find the regions between conflict markers."""
    return list(_HUNK.finditer(text))


def outside_hunks(text: str) -> str:
    return _HUNK.sub("", text)


def _texts(directory: str, objects: set[str]) -> dict[str, str]:
    asked = "".join(f"{name}\n" for name in objects).encode()
    rows = map(str.split, git.text(directory, "cat-file", "--batch-check", stdin=asked).split("\n"))
    small = [row[0] for row in rows if row[1:2] == ["blob"] and int(row[2]) <= _LARGEST_TEXT]
    asked = "".join(f"{name}\n" for name in small).encode()
    stream, start, found = git.run(directory, "cat-file", "--batch", stdin=asked).stdout, 0, {}
    for name in small:
        body = stream.index(b"\n", start) + 1
        content = stream[body : body + int(stream[start:body].split()[2])]
        start = body + len(content) + 1
        if b"\0" not in content:
            found[name] = content.decode("utf-8-sig", errors="replace")
    return found
