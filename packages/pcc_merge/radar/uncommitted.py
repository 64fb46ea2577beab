"""A checkout's uncommitted work, read only as far as other work comes near it."""

import os
import stat
from collections.abc import Callable, Iterable

from pcc_common.system import files
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import snapshots
from pcc_common.work.snapshots import Change
from pcc_merge.memory_repo import Workbench
from pcc_merge.radar import remembered
from pcc_merge.radar.footprints import Footprint

_HEAD_LINE = "# branch.oid "
_SMALL_FILE = 1 << 20
_MOST_PATHS = 500


class Uncommitted:
    def __init__(self, bench: Workbench, checkout: Checkout) -> None:
        self._bench, self.checkout = bench, checkout
        status = self._status("-unormal", "--branch", "--no-ahead-behind")
        self.head = status[0].removeprefix(_HEAD_LINE)
        self.folders = [entry[2:-1] for entry in status if _is_folder(entry)]
        """The untracked folders, which git has not looked through."""
        listed = snapshots.changes(checkout, [entry for entry in status if not _is_folder(entry)])
        self.changes = {change.path: change for change in listed}
        self._unmerged = {entry.split(" ", 10)[10] for entry in status if entry.startswith("u ")}
        self._deleted = {
            change.path
            for change in listed
            if change.tracked and not os.path.lexists(os.path.join(checkout.path, change.path))
        }

    @property
    def letters(self) -> dict[str, str]:
        """Each changed path, with git's letter for a deletion or any other change."""
        return dict.fromkeys(self.changes, "M") | dict.fromkeys(self._deleted, "D")

    def look_into_folders(self, near: Callable[[str], list[str]]) -> None:
        """List what each untracked folder has at the paths that NEAR gives for it."""
        if wanted := [path for folder in self.folders for path in near(folder)]:
            self.changes |= self._listed(wanted if len(wanted) <= _MOST_PATHS else self.folders)

    def shared(self, own: Footprint, is_shared: Callable[[str], bool]) -> set[str]:
        """Return the changed paths that a merge with other work needs."""
        # No tree can be written from an index that still has a conflict, as `git stash pop` leaves.
        found = {path for path in self.changes if is_shared(path) or path in self._unmerged}
        gone = (own.paths & own.folders) | self._deleted
        if self._deleted and any(map(is_shared, gone)):
            found |= self._deleted | self._possible_renames()
        return found

    def fingerprint(self, paths: Iterable[str]) -> str:
        return remembered.digest([(path, self._mark(path)) for path in sorted(paths)])

    def commit(self, paths: Iterable[str]) -> str:
        """Make a commit on HEAD with what is staged, and the files at PATHS."""
        if not (work := [self.changes[path] for path in sorted(paths)]):
            return self.head
        tree = snapshots.tree(self.checkout, work, env=self._bench.for_snapshots)
        return self._bench.commit(tree, self.head)

    def _possible_renames(self) -> set[str]:
        """Return the files to which the deleted ones may have been moved."""
        if self.folders:
            self.changes, self.folders = self.changes | self._listed(self.folders), []
        new = [path for path, change in self.changes.items() if change.staged or not change.tracked]
        if len(new) > _MOST_PATHS:
            names = set(map(os.path.basename, self._deleted))
            new = [path for path in new if os.path.basename(path) in names]
        sizes = ((path, self._stat(path)) for path in new)
        return {path for path, found in sizes if found and found.st_size <= _SMALL_FILE}

    def _listed(self, paths: list[str]) -> dict[str, Change]:
        listed = snapshots.changes(self.checkout, self._status("--", *paths))
        return {change.path: change for change in listed}

    def _status(self, *options: str) -> list[str]:
        # Even `status` runs clean filters. Without them, a touched file merely looks modified.
        command = ("--literal-pathspecs", *snapshots.STATUS, "--ignore-submodules=dirty", *options)
        return git.fields(self.checkout.path, *command, env=self._bench.without_filters)

    def _stat(self, path: str) -> os.stat_result | None:
        try:
            return os.lstat(os.path.join(self.checkout.path, path))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def _mark(self, path: str) -> object:
        """Return something that changes when the file does. A time stamp may be too coarse."""
        full, found = os.path.join(self.checkout.path, path), self._stat(path)
        if not found:
            return None
        if stat.S_ISDIR(found.st_mode):
            return self.changes[path].repository and git.commit(full, "HEAD")
        if stat.S_ISREG(found.st_mode) and found.st_size <= _SMALL_FILE:
            return found.st_mode, remembered.digest(files.read(full))
        return found.st_mode, found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns


def _is_folder(entry: str) -> bool:
    return entry.startswith("?") and entry.endswith("/")
