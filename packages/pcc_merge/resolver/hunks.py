"""git's own line merge: where it conflicts, and how conflicts are written."""

import os
import tempfile
from collections.abc import Sequence
from typing import NamedTuple

from pcc_common.vcs import git

Labels = tuple[str, str, str]


class Versions(NamedTuple):
    base: bytes
    ours: bytes
    theirs: bytes


class LineMerge(NamedTuple):
    """The text that git merged, in one more part than there are conflicts between them."""

    clean: list[bytes]
    hunks: list[Versions]

    def filled(self, texts: Sequence[bytes]) -> bytes:
        return b"".join(a + b for a, b in zip(self.clean, [*texts, b""], strict=True))

    def spans(self, texts: Sequence[bytes]) -> list[tuple[int, int]]:
        """Return where each of TEXTS lies in the filled text."""
        spans, end = [], 0
        for clean, text in zip(self.clean, texts, strict=False):
            start = end + len(clean)
            end = start + len(text)
            spans.append((start, end))
        return spans


def is_binary(text: bytes) -> bool:
    return b"\0" in text[:8000]  # git's own test


def git_merge(versions: Versions, labels: Labels, marker_size: int, *options: str) -> bytes:
    base_label, ours_label, theirs_label = labels
    with tempfile.TemporaryDirectory(prefix="pcc-merge-") as folder:
        base, ours, theirs = paths = [os.path.join(folder, name) for name in Versions._fields]
        for path, text in zip(paths, versions, strict=True):
            with open(path, "wb") as file:
                file.write(text)
        names = ["-L", ours_label, "-L", base_label, "-L", theirs_label]
        args = ["merge-file", "-p", f"--marker-size={marker_size}", *options, *names]
        done = git.run(".", *args, ours, base, theirs, check=False)
    # The status is the number of conflicts, up to 127.
    if not 0 <= done.returncode <= 127:
        raise git.GitError(f"git merge-file failed: {git.complaint(done.stderr)}")
    return done.stdout


def line_merge(versions: Versions) -> LineMerge:
    # Longer than any run in the texts, which may hold conflict markers of their own.
    size = 32
    while any(sign * size in text for text in versions for sign in (b"<", b"|", b"=", b">")):
        size *= 2
    output = git_merge(versions, ("", "", ""), size, "--diff3")
    first, *rest = output.split(b"<" * size)
    merge = LineMerge([first], [])
    for block in rest:
        parts, text = [], block
        for sign in (b"|", b"=", b">"):
            part, text = text.partition(b"\n")[2].split(sign * size, 1)
            parts.append(part)
        ours, base, theirs = parts
        clean = text.partition(b"\n")[2]
        hunk = Versions(base, ours, theirs)
        if not clean:
            hunk = Versions(*map(_as_at_end, hunk, versions))
        if hunk.ours == hunk.theirs:
            merge.clean[-1] += hunk.ours + clean
        else:
            merge.hunks.append(hunk)
            merge.clean.append(clean)
    return merge


def _as_at_end(part: bytes, whole: bytes) -> bytes:
    """Take back the line end that git adds to a last line which has none."""
    if whole.endswith(b"\n"):
        return part
    part = part.removesuffix(b"\n")
    return part if whole.endswith(part) else part.removesuffix(b"\r")


def marked(hunk: Versions, labels: Labels, size: int, newline: bytes, *, with_base: bool) -> bytes:
    base, ours, theirs = (
        (text + newline if text and not text.endswith(b"\n") else text).splitlines(keepends=True)
        for text in hunk
    )
    head: list[bytes] = []
    tail: list[bytes] = []
    while not with_base and ours and theirs and ours[-1] == theirs[-1]:
        tail.insert(0, ours.pop())
        theirs.pop()
    while not with_base and ours and theirs and ours[0] == theirs[0]:
        head.append(ours.pop(0))
        theirs.pop(0)
    base_line, ours_line, theirs_line = (
        sign * size + b" " + os.fsencode(label) + newline
        for sign, label in zip((b"|", b"<", b">"), labels, strict=True)
    )
    middle = [*([base_line, *base] if with_base else []), b"=" * size + newline]
    return b"".join([*head, ours_line, *ours, *middle, *theirs, theirs_line, *tail])
