"""Which version of a file wins in a pull, and putting it in place without losing the other."""

import os
import stat
from typing import Literal

from pcc_sync import names, versions
from pcc_sync.ledger import Entry, Ledger
from pcc_sync.pull.destination import Destination, PlantedLinks
from pcc_sync.pull.replaced import Replaced
from pcc_sync.report import Report

Verdict = Literal["same", "take", "kept", "conflict"]


class Settler:
    def __init__(
        self, destination: Destination, ledger: Ledger, links: PlantedLinks, report: Report
    ) -> None:
        self.destination = destination
        self.ledger = ledger
        self.links = links
        self.report = report
        self.replaced = Replaced()

    def ours(self, name: str) -> str | None:
        """Return the version of the local file, if there is one."""
        if self.destination.obstacle(name) or not (status := self.destination.status(name)):
            return None
        entry = self.ledger.get(name)
        if versions.mark(status) == entry.mark:
            return entry.version
        return versions.read(self.destination.path(name), status)

    def is_unchanged(self, name: str) -> bool:
        return self.ours(name) == self.ledger.get(name).version

    def judge(self, name: str, theirs: str) -> Verdict:
        if obstacle := self.destination.obstacle(name):
            return "take" if self.is_unchanged(obstacle) else "conflict"
        ours, base = self.ours(name), self.ledger.get(name).version
        if ours == theirs:
            return "same"
        if ours is None or ours == base:
            return "take"
        if versions.content(ours) == versions.content(theirs):
            return "same"
        if base and versions.content(theirs) == versions.content(base):
            return "conflict" if self.saved_copy(name, theirs) else "kept"
        if self._is_folder(name) and all(
            map(self.is_unchanged, self.destination.files_under(name))
        ):
            return "take"
        return "conflict"

    def _is_folder(self, name: str) -> bool:
        status = self.destination.status(name)
        return status is not None and stat.S_ISDIR(status.st_mode)

    def copy_name(self, name: str, theirs: str) -> str:
        """Choose a name for the remote version: one that is free, or holds it already."""
        obstacle = self.destination.obstacle(name)
        tag, attempt = "folder" if obstacle else versions.tag(theirs), 0
        while True:
            numbered = f"{tag}-{attempt}" if attempt else tag
            copy = names.conflict_copy(obstacle or name, numbered) + name[len(obstacle or name) :]
            if not self.destination.obstacle(copy) and self.ours(copy) in (None, theirs):
                return copy
            attempt += 1

    def saved_copy(self, name: str, theirs: str) -> str | None:
        copy = self.copy_name(name, theirs)
        return copy if self.ours(copy) else None

    def settle_in_place(self, name: str, theirs: str, stamp: str) -> bool:
        """Deal with NAME if that can be done without fetching it."""
        before = self.destination.status(name)
        entry = self.ledger.get(name)
        is_as_agreed = before and (theirs, versions.mark(before), stamp) == entry[:3]
        if is_as_agreed and not self.destination.obstacle(name):
            self.report.unchanged += 1
            return True
        mark = versions.settled_mark(before) if before else 0
        verdict = self.judge(name, theirs)
        if verdict == "same":
            self.report.unchanged += 1
            same_mode = before and (
                stat.S_ISLNK(before.st_mode)
                or theirs == versions.of_file(before.st_mode, versions.content(theirs))
            )
            self._agree(name, theirs, mark if same_mode else 0, stamp)
        elif verdict == "kept":
            self.report.note(name, "kept")
        elif verdict == "conflict" and (copy := self.saved_copy(name, theirs)):
            self.report.note(name, "conflict", copy=copy)
        else:
            return False
        return True

    def settle(self, name: str, scratch: str, theirs: str, stamp: str, size: int) -> None:
        """Put the fetched version in SCRATCH in its place.

        The local one is judged again: time has passed.
        """
        if self.settle_in_place(name, theirs, stamp):
            return
        if self.judge(name, theirs) == "take":
            self._make_way(name)
            if self.destination.status(name):
                if not self._is_folder(name):
                    self.replaced.keep(self.destination.path(name))
                os.utime(scratch, follow_symlinks=False)
            self._place(scratch, name, theirs)
            placed = self.destination.status(name)
            self._agree(name, theirs, versions.settled_mark(placed) if placed else 0, stamp)
        else:
            copy = self.copy_name(name, theirs)
            self._place(scratch, copy, theirs)
            self.report.note(name, "conflict", copy=copy)
            # The user has seen this version now, so deleting the copy settles the conflict.
            self._agree(name, theirs, 0, stamp)
        self.report.carried(name, "received", size)

    def settle_folder(self, name: str, mode: int) -> None:
        """Make the folder NAME, unless a file of the user's is in the way."""
        if self.destination.obstacle(name):
            return
        if self.destination.status(name) and not self._is_folder(name) and self.is_unchanged(name):
            self._remove(name)
        self.destination.make_folder(name, mode)

    def delete(self, name: str) -> None:
        """Handle a file that was deleted on the remote side."""
        if self.ours(name) is None or self._is_folder(name):
            self.ledger.forget(name)
        elif not self.is_unchanged(name):
            self.report.note(name, "kept")
        else:
            self.report.note(name, "deleted")
            if not self.report.dry_run:
                self._remove(name)

    def _make_way(self, name: str) -> None:
        if obstacle := self.destination.obstacle(name):
            self._remove(obstacle)
        elif self._is_folder(name):
            for inner in filter(self.is_unchanged, self.destination.files_under(name)):
                self._remove(inner)
                self.report.note(inner, "deleted")
            self.destination.remove_empty_tree(name)

    def _remove(self, name: str) -> None:
        self.replaced.keep(self.destination.path(name))
        self.destination.remove(name)
        self.ledger.forget(name)

    def _place(self, scratch: str, name: str, version: str) -> None:
        if os.path.islink(scratch):
            self.links.add(self.destination.path(name), version)
        self.destination.place(scratch, name)

    def _agree(self, name: str, version: str, mark: int, stamp: str) -> None:
        self.ledger.put(name, Entry(version, mark, stamp, self.ledger.get(name).pushed))
