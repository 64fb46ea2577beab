"""Landed changes that a workspace takes back, as `git reset --soft main` and a commit does."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

from pcc_common.vcs import git, reflogs
from pcc_merge.inspection.diffs import RAW_DIFF, Diff, FileChange, Objects, is_binary, parse_raw
from pcc_merge.inspection.undone_lines import (
    FileLines,
    Hunk,
    Lines,
    counted,
    hunks_in,
    is_moved,
    mostly,
)

_SAYS_REVERT = re.compile(r"(?im)^\W*(?:[\w()/!-]+: *)?revert|\b(?:and|this|also|partly) revert")
_LINE_DIFF = (
    *("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--inter-hunk-context=0"),
    *("--histogram", "--text", "-U0"),
)
_MOST_VERSIONS = 50


class Range(NamedTuple):
    """The commits of an inspection. See `combined.inspect_combined`."""

    began: str
    fork: str
    onto: str
    tip: str
    candidate: str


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
        self._written: dict[str, Lines] = {}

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

    def _written_since(self, landed: str) -> Lines:
        """Return the lines that the work adds, less those that it had before it got LANDED.

        Only these can be an edited or moved form of that commit's lines.
        """
        key, onto = self.objects.directory, self.commits.onto
        if landed not in self._written:
            written = self._added_lines(onto, self.commits.candidate)
            earlier = next(
                (c for c in self._earlier_tips if not git.is_ancestor(key, landed, c)), None
            )
            if earlier and (fork := git.ask(key, "merge-base", earlier, onto)):
                written -= self._added_lines(fork, earlier)
            self._written[landed] = written
        return self._written[landed]

    @cached_property
    def _earlier_tips(self) -> list[str]:
        """The commits that were made on the work's branch, newest first."""
        entries = reflogs.read(self.objects.directory, "--branches")
        own = {entry.ref for entry in entries if entry.commit == self.commits.tip}
        return [entry.commit for entry in entries if entry.ref in own and entry.is_work]

    def _added_lines(self, old: str, new: str) -> Lines:
        diff = ("diff-tree", "-p", "-U0", "--output-indicator-new=>")
        patch = os.fsencode(self.objects.text(*diff, old, new)).split(b"\n")
        return counted(b"\n".join(line[1:] for line in patch if line.startswith(b">")))

    def in_file(
        self, path: str, work: FileChange, history: list[tuple[str, FileChange]]
    ) -> Iterator[str]:
        """Yield the commits of HISTORY that WORK undoes in this file."""
        start = self._at_start.get(path, work.old._replace(mode="000000"))
        entries = [start, work.old, work.new, *(change.old for _, change in history)]
        began, before, after, *versions = self.objects.contents(entries)
        file = FileLines(began, before, after)
        seen: set[Hunk] = set()
        for (commit, landed), version in zip(history, versions, strict=True):
            is_restored = landed.old == work.new and path == work.path
            written = partial(self._written_since, commit)
            if not landed.old.exists:
                # git takes any two files that are half alike for a rename.
                is_gone = not work.new.exists or (work.path != path and work.new != work.old)
                is_news = work.old.exists and not file.began
                is_undone = is_gone and is_news and not is_moved(file.before, written())
            elif not work.old.exists:
                is_back = is_restored or mostly(counted(version), file.back)
                is_undone = is_back and not landed.new.exists
            elif is_binary(before) or is_binary(after) or counted(version) == file.before:
                is_undone = is_restored
            elif file.may_restore(version):
                patch = self.objects.text(*_LINE_DIFF, landed.old.id, work.old.id)
                hunks = hunks_in(patch, version, before)
                is_undone = any(file.undoes(h, hunks, written) for h in hunks if h not in seen)
                seen.update(hunks)
            else:
                is_undone = False
            if is_undone and not self.is_own(commit):
                yield commit
            if is_restored:
                return
