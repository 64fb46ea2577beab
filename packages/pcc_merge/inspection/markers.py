"""Conflict markers that a change adds."""

import os
import re
import tempfile
from collections.abc import Iterator

from pcc_common import places
from pcc_merge.inspection.diffs import Objects, is_binary
from pcc_merge.memory_repo import nul_separated

# A line of `=` alone is not looked for: it underlines headings.
_ANY_MARKER = "^(<{7}|>{7})"
_DEFAULT_SIZE = 7


def added(objects: Objects, old: str, new: str) -> Iterator[tuple[str, int]]:
    """Yield each file that has more markers in NEW than in OLD, with the line of its first."""
    # --text, as lock files are often marked `-diff`.
    suspects = objects.diff(old, new, "--text", f"-G{_ANY_MARKER}").values()
    if not (changes := [change for change in suspects if change.new.is_file]):
        return
    sizes = _marker_sizes(objects, new, [change.path for change in changes])
    for change in changes:
        before, after = objects.contents([change.old, change.new])
        found = _markers(after, sizes[change.path])
        if not is_binary(after) and len(found) > len(_markers(before, sizes[change.path])):
            yield change.path, after.count(b"\n", 0, found[0]) + 1


def _markers(content: bytes, size: int) -> list[int]:
    """Return the offset of each marker. git lengthens them by one or two in a nested conflict."""
    length = b"{%d,%d}" % (size, size + 2)
    # With no label, only an opening that is closed later counts.
    labelled = rb"(?:<%s|>%s) \S" % (length, length)
    closes = re.search(rb"(?m)^>%s[ \r]*$" % length, content)
    pattern = labelled + (rb"|<%s[ \r]*$" % length if closes else b"")
    return [found.start() for found in re.finditer(rb"(?m)^(?:%s)" % pattern, content)]


def _marker_sizes(objects: Objects, commit: str, paths: list[str]) -> dict[str, int]:
    """Read `conflict-marker-size` in COMMIT. Projects set it on files that show markers."""
    with tempfile.TemporaryDirectory(dir=places.folder("tmp")) as folder:
        index = {**(objects.env or {}), "GIT_INDEX_FILE": os.path.join(folder, "index")}
        place = {"GIT_DIR": objects.directory, "GIT_WORK_TREE": folder}
        staged = Objects(folder, index | place)
        staged.text(
            "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "read-tree", commit
        )
        query = ("check-attr", "--cached", "-z", "--stdin", "conflict-marker-size")
        values = staged.fields(*query, stdin=nul_separated(paths))[2::3]
    return {
        path: int(value) if value.isdecimal() and 0 < int(value) < 1000 else _DEFAULT_SIZE
        for path, value in zip(paths, values, strict=True)
    }
