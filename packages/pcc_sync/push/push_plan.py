"""What a push must do: the local tree, the far one and the ledger, compared."""

import os
import stat
from contextlib import suppress

from pcc_sync import names, versions
from pcc_sync.ledger import Entry, Ledger
from pcc_sync.local.selection import Selection
from pcc_sync.remote import remote_side
from pcc_sync.remote.remote_side import Far, Stamps


class Plan:
    def __init__(
        self,
        selection: Selection,
        marks: dict[str, int],
        stamps: Stamps,
        ledger: Ledger,
    ) -> None:
        self.selection = selection
        self.marks = marks
        self.stamps = stamps
        self.ledger = ledger
        self.folders = selection.folders
        self.send: dict[str, os.stat_result] = {}
        self.replaced: set[str] = set()
        """Far files whose changes will be lost."""
        self.delete: list[str] = []
        self.kept: list[str] = []
        """Far files that would be deleted if they had not changed."""
        self.files_in_the_way: set[str] = set()
        self.folders_in_the_way: set[str] = set()
        self._differing: dict[str, os.stat_result] = {}
        self._contents: dict[str, str] = {}

    def make(self, side: Far, *, delete: bool) -> None:
        self.files_in_the_way = self._forget_beyond_links(self.folders)
        differing = self._differing = self._find_differing()
        self.folders_in_the_way = {name for name in differing if self._kind(name) == "d"}
        stale = self._stale(delete)
        in_doubt = {
            name: self._kind(name) or self.ledger.get(name).version[:1]
            for name in (*differing, *self.files_in_the_way, *stale)
            if self._needs_hashing(name)
        }
        unseen = names.folders_of(stale) - self.folders
        if in_doubt:
            self._contents, more = side.contents(in_doubt, sorted(unseen))
            self.stamps |= more
            self._forget_beyond_links(unseen)
        for name in differing:
            self._compare(name, side.greeting.now)
        self.replaced.update(filter(self._changed_there, self.files_in_the_way))
        for name in stale:
            if self._kind(name) in ("", "d"):
                self.ledger.forget(name)
            else:
                (self.kept if self._changed_there(name) else self.delete).append(name)

    def _kind(self, name: str) -> str:
        return self.stamps.get(name, "")[:1]

    def _forget_beyond_links(self, folders: set[str]) -> set[str]:
        """Return the FOLDERS that are not folders on the remote side, and forget what was seen
        through them.
        """
        others = {folder for folder in folders if self._kind(folder) not in ("", "d")}
        for name in names.under(self.stamps, others):
            del self.stamps[name]
        return others & self.stamps.keys()

    def _find_differing(self) -> dict[str, os.stat_result]:
        """Find the files that metadata alone does not show to be the same on both sides."""
        row_of, stamp_of, differing = self.ledger.rows.get, self.stamps.get, {}
        for name, mark in self.marks.items():
            if not (row := row_of(name)) or row[1] != mark or row[2] != stamp_of(name):
                with suppress(FileNotFoundError):
                    differing[name] = os.lstat(f"{self.selection.root}/{name}")
        return differing

    def _stale(self, delete: bool) -> list[str]:
        """Return the paths that were pushed before and deleted locally, to be deleted remotely."""
        if not delete and not self.folders_in_the_way:
            return []
        rows = self.ledger.rows
        stale = [name for name in rows.keys() - self.marks.keys() if self.ledger.get(name).pushed]
        if not delete:
            stale = names.under(stale, self.folders_in_the_way)
        # A file that is only left out now has not been deleted.
        return sorted(
            name
            for name in stale
            if name not in self.folders
            and (
                not os.path.lexists(f"{self.selection.root}/{name}")
                or not self.marks.keys().isdisjoint(names.ancestors(name))
            )
        )

    def _needs_hashing(self, name: str) -> bool:
        entry, stamp = self.ledger.get(name), self.stamps.get(name)
        if stamp is None:
            is_unseen = "/" in name and names.parent(name) not in self.folders
            return is_unseen and name not in self.marks
        if stamp[0] not in "-l" or stamp == entry.stamp:
            return False
        status = self._differing.get(name)
        return bool(entry.version or (status and status.st_size == remote_side.stamp(stamp).size))

    def _far_version(self, name: str) -> str | None:
        entry, stamp = self.ledger.get(name), self.stamps.get(name)
        if stamp == entry.stamp:
            return entry.version
        if stamp is None or (content := self._contents.get(name)) is None:
            return None
        return (
            content if stamp[0] == "l" else versions.of_file(remote_side.stamp(stamp).mode, content)
        )

    def _changed_there(self, name: str) -> bool:
        return self._far_version(name) != self.ledger.get(name).version

    def _compare(self, name: str, far_now: int) -> None:
        status, entry = self._differing[name], self.ledger.get(name)
        if self._kind(name) in ("", "d"):
            self.send[name] = status
            return
        theirs, ours = self._far_version(name), None
        stamp = remote_side.stamp(self.stamps[name])
        mark = versions.settled_mark(status)
        if versions.mark(status) == entry.mark:
            ours = entry.version
        elif theirs and (stamp.size == status.st_size or stat.S_ISLNK(status.st_mode)):
            try:
                ours = versions.read(f"{self.selection.root}/{name}", status)
            except FileNotFoundError:
                return
        if ours and ours == theirs:
            self.ledger.put(name, Entry(ours, mark, stamp.settled(far_now), entry.pushed))
            return
        self.send[name] = status
        same_content = ours and theirs and versions.content(ours) == versions.content(theirs)
        copy = theirs and names.conflict_copy(name, versions.tag(theirs))
        unsettled = copy in self.selection.left_out
        if unsettled or (self._changed_there(name) and (entry.version or not same_content)):
            self.replaced.add(name)
