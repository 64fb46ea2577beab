"""The local folder that a pull writes in. No link below it is ever followed."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pcc_common.errors import UsageError
from pcc_common.system import files
from pcc_common.vcs import repos
from pcc_sync import names, versions
from pcc_sync.ledger import Entry, Ledger


class PlantedLinks:
    """The links that pulls have made. The remote side chose where they lead."""

    def __init__(self) -> None:
        self._ledger = Ledger([], "", "")

    def add(self, path: str, version: str) -> None:
        self._ledger.put(path, Entry(version))

    def save(self) -> None:
        self._ledger.save()

    def resolve(self, path: str) -> str:
        """Return the real path of the absolute PATH, unless it leads through a pulled link."""
        real = "/"
        for part in path.split("/"):
            step = os.path.join(real, part)
            if os.path.islink(step):
                if self._ledger.get(step).version == versions.of_link(os.readlink(step)):
                    raise UsageError(
                        f"{step} is a link that an earlier pull made. "
                        "Remove it, or name the folder that it leads to.",
                        code="unsafe",
                    )
                step = os.path.realpath(step)
            real = os.path.normpath(step)
        return real


class Destination:
    def __init__(self, root: str) -> None:
        self.root = root
        # With --separate-git-dir, or in a bare repository, git's folder has another name.
        checkout = repos.find(root)
        self._git_folders = {checkout.repo.key, checkout.git_dir} if checkout else set()
        self._real_folders: set[str] = set()

    def path(self, name: str) -> str:
        return f"{self.root.rstrip('/')}/{name}"

    def is_forbidden(self, name: str) -> bool:
        path = self.path(name)
        return names.is_git(path) or any(files.is_within(path, git) for git in self._git_folders)

    def obstacle(self, name: str) -> str | None:
        """Return the file or link that stands where a folder above NAME should be."""
        if names.parent(name) in self._real_folders:
            return None
        for folder in names.ancestors(name):
            if not (status := self.status(folder)):
                break
            if not stat.S_ISDIR(status.st_mode):
                return folder
            self._real_folders.add(folder)
        return None

    def status(self, name: str) -> os.stat_result | None:
        try:
            return os.lstat(self.path(name))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def files_under(self, folder: str) -> Iterator[str]:
        for entry in list(os.scandir(self.path(folder))):
            name = f"{folder}/{entry.name}"
            yield from self.files_under(name) if entry.is_dir(follow_symlinks=False) else [name]

    def make_folder(self, name: str, mode: int) -> None:
        with self._above(name) as (folder, last), suppress(FileExistsError):
            os.mkdir(last, mode | 0o700, dir_fd=folder)

    def place(self, scratch: str, name: str) -> None:
        """Move SCRATCH to NAME in one step."""
        with self._above(name) as (folder, last):
            try:
                os.rename(scratch, last, dst_dir_fd=folder)
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise OSError(error.errno, error.strerror, self.path(name)) from None
                _move_across(scratch, folder, last)

    def remove(self, name: str) -> None:
        with self._above(name) as (folder, last):
            os.unlink(last, dir_fd=folder)

    def remove_if_empty(self, name: str) -> None:
        self._real_folders.clear()
        with suppress(OSError), self._above(name, make=False) as (folder, last):
            os.rmdir(last, dir_fd=folder)

    def remove_empty_tree(self, name: str) -> None:
        for path, _, _ in os.walk(self.path(name), topdown=False):
            self.remove_if_empty(os.path.relpath(path, self.root))

    @contextmanager
    def _above(self, name: str, *, make: bool = True) -> Iterator[tuple[int, str]]:
        """Open the folder that holds NAME, a step at a time, and yield it with NAME's last part."""
        *parts, last = name.split("/")
        flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
        folder = os.open(self.root, flags)
        try:
            for part in parts:
                try:
                    inner = os.open(part, flags, dir_fd=folder)
                except FileNotFoundError:
                    if not make:
                        raise
                    os.mkdir(part, dir_fd=folder)
                    inner = os.open(part, flags, dir_fd=folder)
                os.close(folder)
                folder = inner
            yield folder, last
        finally:
            os.close(folder)


def _move_across(scratch: str, folder: int, name: str) -> None:
    """Move SCRATCH in from another file system.

    The copy has a temporary name in FOLDER until it is whole.
    """
    import shutil

    hop, status = f".pcc-sync-{os.urandom(4).hex()}", os.lstat(scratch)
    try:
        if stat.S_ISLNK(status.st_mode):
            os.symlink(os.readlink(scratch), hop, dir_fd=folder)
        else:
            os.chmod(scratch, 0o600)
            made = os.open(hop, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
            with open(scratch, "rb") as source, open(made, "wb") as copy:
                shutil.copyfileobj(source, copy)
                copy.flush()
                os.fchmod(made, stat.S_IMODE(status.st_mode))
                os.utime(made, ns=(status.st_atime_ns, status.st_mtime_ns))
        os.rename(hop, name, src_dir_fd=folder, dst_dir_fd=folder)
    except BaseException:
        with suppress(FileNotFoundError):
            os.unlink(hop, dir_fd=folder)
        raise
    os.unlink(scratch)
