"""Landed changes that a workspace takes back, as `git reset --soft main` and a commit does.

Editing, moving or reformatting landed code is ordinary work. A change is undone when all the lines
that it added are gone, and all that it removed are back.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from pcc_merge.inspection.diffs import RAW_DIFF, Diff, FileChange, Objects, is_binary, parse_raw

_SAYS_REVERT = re.compile(r"(?im)^\W*(?:[\w()/!-]+: *)?revert|\b(?:and|this|also|partly) revert")
_WORD = re.compile(rb"[\w\x80-\xff]+")
_HUNK = re.compile(r"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_KEY = re.compile(rb"[^=:]+[=:]")
_MOST_VERSIONS = 50

Lines = Counter[bytes]


class Range(NamedTuple):
    """The commits of an inspection. See `combined.inspect_combined`."""

    began: str
    fork: str
    onto: str
    tip: str
    candidate: str


class Hunk(NamedTuple):
    removed: tuple[bytes, ...]
    added: tuple[bytes, ...]
    neighbours: tuple[bytes, ...] = ()
    """The lines before and after it."""


def undone(
    objects: Objects, commits: Range, landed: Diff, work: Diff, is_own: Callable[[str], bool]
) -> Iterator[tuple[str, str]]:
    """Yield each path with the landed commit whose change to it the work takes back.

    LANDED leads from `began` to `onto`, and WORK from there to the candidate.
    """
    # Work that does not contain a commit is merged with it, and cannot undo it.
    if commits.fork == commits.began:
        return
    touched = {*landed, *(change.old_path for change in landed.values())}
    suspects = {p: c for c in work.values() for p in (c.path, c.old_path) if p in touched}
    if not suspects:
        return
    history = _history(objects, f"{commits.began}..{commits.fork}")
    search = _Search(objects, commits, landed, is_own)
    for path, change in suspects.items():
        old = change.old if path == change.old_path else change.old._replace(mode="000000")
        for commit in search.in_file(
            path, change._replace(old=old), history[path][:_MOST_VERSIONS]
        ):
            if path not in search.reverted_paths:
                yield path, commit


def _history(objects: Objects, revisions: str) -> dict[str, list[tuple[str, FileChange]]]:
    """Return each file's changes in REVISIONS with their commits, newest first."""
    commits = objects.text("rev-list", "--topo-order", "--no-merges", revisions)
    output = objects.fields(*RAW_DIFF, "--no-renames", "--stdin", stdin=f"{commits}\n".encode())
    history = defaultdict(list)
    for commit, change in parse_raw(output) if commits else ():
        history[change.path].append((commit, change))
    return history


class _Search:
    def __init__(
        self, objects: Objects, commits: Range, landed: Diff, is_own: Callable[[str], bool]
    ) -> None:
        self.objects, self.commits, self.is_own = objects, commits, is_own
        self._at_start = {change.old_path: change.old for change in landed.values()}

    @cached_property
    def reverted_paths(self) -> set[str]:
        """The paths that are changed by a commit of the work that says it reverts."""
        listing = ("log", "-z", "--no-show-signature", "--format=%H%n%B", self.commits.tip)
        entries = self.objects.fields(*listing, "--not", self.commits.onto, "--")
        messages = (entry.partition("\n") for entry in entries)
        reverts = "".join(
            f"{commit}\n" for commit, _, text in messages if _SAYS_REVERT.search(text)
        )
        output = self.objects.fields(*RAW_DIFF, "--no-renames", "--stdin", stdin=reverts.encode())
        return {change.path for _, change in parse_raw(output)}

    @cached_property
    def _written(self) -> Lines:
        """The lines that the work adds, in any file."""
        diff = ("diff-tree", "-p", "-U0", "--output-indicator-new=>")
        patch = os.fsencode(self.objects.text(*diff, self.commits.onto, self.commits.candidate))
        return _counted([line[1:] for line in patch.split(b"\n") if line.startswith(b">")])

    def in_file(
        self, path: str, work: FileChange, history: list[tuple[str, FileChange]]
    ) -> Iterator[str]:
        """Yield the commits of HISTORY that WORK undoes in this file."""
        start = self._at_start.get(path, work.old._replace(mode="000000"))
        entries = [start, work.old, work.new, *(change.old for _, change in history)]
        began, before, after, *versions = self.objects.contents(entries)
        file = _File(began, before, after)
        seen: set[Hunk] = set()
        for (commit, landed), version in zip(history, versions, strict=True):
            is_restored = landed.old == work.new and path == work.path
            if not (work.old.exists and landed.old.exists):
                is_undone = self._whole_file(landed, work, version, file)
            elif is_binary(before) or is_binary(after) or _counted_in(version) == file.before:
                is_undone = is_restored
            elif file.may_restore(version):
                hunks = self._hunks(landed.old.id, work.old.id, version, before)
                fresh = [hunk for hunk in hunks if hunk not in seen]
                seen.update(hunks)
                is_undone = any(self._undoes(hunk, hunks, file) for hunk in fresh)
            else:
                is_undone = False
            if is_undone and not self.is_own(commit):
                yield commit
            if is_restored:
                return

    def _whole_file(self, landed: FileChange, work: FileChange, was: bytes, file: "_File") -> bool:
        """Whether the work deletes a file that LANDED added, or adds one that it deleted."""
        if not landed.old.exists:
            # git takes any two files that are half alike for a rename.
            is_gone = not work.new.exists or (work.path != landed.path and work.new != work.old)
            is_news = work.old.exists and not file.began
            return is_gone and is_news and not self._is_moved(file.before)
        if landed.new.exists:
            return False
        return landed.old == work.new or _mostly(_counted_in(was), file.back)

    def _undoes(self, hunk: Hunk, hunks: list[Hunk], file: "_File") -> bool:
        added, removed = Counter(hunk.added), Counter(hunk.removed)
        added, removed = added - removed, removed - added
        is_news = added & (file.before - file.began) or removed & (file.began - file.before)
        if not (is_news and removed <= file.back and file.has_lost(added)):
            return False
        if added and removed:
            return True
        # One line of a larger change, such as an import, may well go in the course of an edit.
        if (added + removed).total() == 1 and len(hunks) > 1 and not file.lost_all(hunks):
            return False
        if removed:
            return file.has_in_place(hunk)
        return not self._is_moved(added) and not _is_edited(added, file.back)

    def _is_moved(self, lines: Lines) -> bool:
        return 3 * (lines & self._written).total() > 2 * lines.total()

    def _hunks(self, old_id: str, new_id: str, old: bytes, new: bytes) -> list[Hunk]:
        plain = ("--no-ext-diff", "--no-textconv", "--no-color", "--inter-hunk-context=0")
        patch = self.objects.text("diff", *plain, "--histogram", "--text", "-U0", old_id, new_id)
        old_lines, new_lines, hunks = old.split(b"\n"), new.split(b"\n"), []
        for header in _HUNK.finditer(patch):
            (first, end), added = _span(header[1], header[2]), _span(header[3], header[4])
            around = _significant(old_lines[:first])[-1:] + _significant(old_lines[end:])[:1]
            removed = _significant(old_lines[first:end])
            hunks.append(Hunk(removed, _significant(new_lines[slice(*added)]), around))
        return [hunk for hunk in hunks if hunk.removed or hunk.added]


class _File:
    """A file's lines when the workspace began, in the target, and with the work."""

    def __init__(self, began: bytes, before: bytes, after: bytes) -> None:
        self.began, self.before = _counted_in(began), _counted_in(before)
        self._after = _significant(after.split(b"\n"))
        now = Counter(self._after)
        self.gone, self.back = self.before - now, now - self.before

    def may_restore(self, version: bytes) -> bool:
        lines = _counted_in(version)
        return bool((self.before - lines) & self.gone or (lines - self.before) & self.back)

    def has_lost(self, added: Lines) -> bool:
        """Whether ADDED is gone, but for common lines, which the work may have written too."""
        rare = Counter({line: n for line, n in added.items() if self.before[line] <= n})
        return (rare or added) <= self.gone

    def lost_all(self, hunks: list[Hunk]) -> bool:
        added = Counter(line for hunk in hunks for line in hunk.added)
        removed = Counter(line for hunk in hunks for line in hunk.removed)
        return added - removed <= self.gone and removed - added <= self.back

    def has_in_place(self, hunk: Hunk) -> bool:
        """Whether the lines that HUNK removed stand together again, beside an old neighbour."""
        text, lines = b"\n".join((b"", *self._after, b"")), hunk.removed
        runs = [run for line in hunk.neighbours for run in ((line, *lines), (*lines, line))]
        return any(b"\n".join((b"", *run, b"")) in text for run in runs or [lines])


def _span(start: str, count: str | None) -> tuple[int, int]:
    length = int(count or 1)
    first = int(start) - bool(length)
    return first, first + length


def _significant(lines: list[bytes]) -> tuple[bytes, ...]:
    """Return the lines that have a word, without their spacing or a final comma."""
    return tuple(b" ".join(line.split()).rstrip(b",") for line in lines if _WORD.search(line))


def _counted(lines: list[bytes]) -> Lines:
    return Counter(_significant(lines))


def _counted_in(content: bytes) -> Lines:
    return _counted(content.split(b"\n"))


def _mostly(part: Counter[bytes], whole: Counter[bytes]) -> bool:
    return 2 * (part & whole).total() > part.total()


def _is_edited(old: Lines, new: Lines) -> bool:
    """Whether NEW has most of the words of OLD, or gives OLD's one setting another value."""
    words = [Counter(_WORD.findall(b" ".join(lines.elements()))) for lines in (old, new)]
    key = _KEY.match(next(iter(old))) if old.total() == 1 else None
    return _mostly(*words) or bool(key and any(line.startswith(key[0]) for line in new))
