"""Objects from a box, held apart from the repository until they have been checked."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from pcc_common.errors import PccError
from pcc_common.system import children, log
from pcc_common.vcs import git

ABSENT, GITLINK = "000000", "160000"
PREFIX = "quarantine-"
_PACK_LIMIT = 4 << 30
_TIPS_LIMIT = 1000
_CHUNK = 1 << 20
# A hook can be a tracked file, through core.hooksPath, and so can the monitor.
INERT = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false")
_GUARDED = ("-c", "core.protectHFS=true", "-c", "core.splitIndex=false")


class Change(NamedTuple):
    path: str
    mode: str
    blob: str
    old_mode: str
    old_blob: str


class Quarantine:
    def __init__(self, folder: str, directory: str) -> None:
        self.folder = folder
        self.directory = directory
        """A checkout of the repository: where git runs."""
        self.env = {
            "GIT_OBJECT_DIRECTORY": os.path.join(folder, "objects"),
            "GIT_INDEX_FILE": os.path.join(folder, "index"),
        }

    def git(self, *args: str, stdin: bytes = b"") -> bytes:
        return git.run(self.directory, *INERT, *_GUARDED, *args, stdin=stdin, env=self.env).stdout

    def text(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.git(*args, stdin=stdin)).removesuffix("\n")

    def receive(self, stream: IO[bytes]) -> dict[str, str]:
        """Take in what collect.sh printed, unbuffered. Returns the commit of each name."""
        tips: dict[str, str] = {}
        for count, line in enumerate(iter(lambda: stream.readline(1024), b"\n")):
            found = re.fullmatch(rb"([0-9a-f]{40}|[0-9a-f]{64}) (.+)\n", line)
            if not found:
                raise PccError("what the box sent is not a result.")
            if count > _TIPS_LIMIT:
                raise PccError(f"the box has work in more than {_TIPS_LIMIT:,} places.")
            tips.setdefault(found[2].decode(errors="replace"), found[1].decode())
        # --strict would also want the files that did not change, and those stayed in the box.
        checks = ("--fsck-objects", f"--max-input-size={_PACK_LIMIT}")
        self._finish(self._start("index-pack", "--stdin", *checks, stdin=stream))
        return tips

    def changes(self, old: str, new: str) -> list[Change]:
        flags = ("-r", "-z", "--no-renames", "--ignore-submodules=none")
        words = self.text("diff-tree", *flags, old, new).split("\0")
        rows = (
            (about[1:].split(), path) for about, path in zip(words[::2], words[1::2], strict=False)
        )
        return [Change(path, row[1], row[3], row[0], row[2]) for row, path in rows]

    def stage(self, tree: str | None, changes: Iterable[Change]) -> None:
        """Make the scratch index TREE with CHANGES, deletions first: a file may become a folder."""
        self.git("read-tree", tree or "--empty")
        ordered = sorted(changes, key=lambda change: change.mode != ABSENT)
        listing = "".join(f"{change.mode} {change.blob}\t{change.path}\0" for change in ordered)
        self.git("update-index", "--replace", "-z", "--index-info", stdin=os.fsencode(listing))

    def contents(self, objects: Iterable[str], overlap: int) -> Iterator[tuple[str, bytes]]:
        """Each object in pieces. A piece repeats the last OVERLAP bytes of the one before."""
        with tempfile.TemporaryFile(dir=self.folder) as listing:
            listing.write("".join(f"{name}\n" for name in objects).encode())
            listing.seek(0)
            child = self._start("cat-file", "--batch", stdin=listing)
        assert child.stdout
        while header := child.stdout.readline().decode().split():
            if len(header) != 3:
                children.end(child, grace=0)
                raise PccError(f"the box's result lacks the object {header[0]}.")
            left, tail = int(header[2]), b""
            while left and (piece := child.stdout.read(min(left, _CHUNK))):
                left -= len(piece)
                yield header[0], tail + piece
                tail = piece[-overlap:] if overlap else b""
            child.stdout.read(1)
        self._finish(child)

    def cleaned(self, blob: str, path: str) -> str:
        """The blob as `git add PATH` would store it, by the attributes that the checkout has."""
        reader = self._start("cat-file", "blob", blob, stdin=children.NOTHING)
        assert reader.stdout
        argv = ("-c", "core.safecrlf=false", "hash-object", "-w", "--stdin", f"--path={path}")
        stored = self._finish(self._start(*argv, stdin=reader.stdout))
        self._finish(reader)
        return stored.decode().strip()

    def release(self, tips: Iterable[str], base: str) -> None:
        """Copy into the repository just what TIPS need, under git's strictest checks."""
        with tempfile.TemporaryFile(dir=self.folder) as revisions:
            revisions.write("".join(f"{tip}\n" for tip in (*tips, f"^{base}")).encode())
            revisions.seek(0)
            packer = self._start("pack-objects", "-q", "--revs", "--stdout", stdin=revisions)
        assert packer.stdout
        try:
            receiver = self._start("index-pack", "--stdin", "--strict", stdin=packer.stdout, env={})
            self._finish(receiver)
        finally:
            packer.communicate()

    def write_files(self, changes: list[Change], folder: str) -> None:
        """Write them as they are under FOLDER. git replaces a link that is in the way."""
        self.stage(None, [change for change in changes if change.mode not in (ABSENT, GITLINK)])
        flags = (*without_filters(self.directory), "-c", "core.autocrlf=false")
        self.git(*flags, f"--work-tree={folder}", "checkout-index", "--all", "--force")

    def _start(
        self, *args: str, stdin: IO[bytes] | int, env: dict[str, str] | None = None
    ) -> children.Child:
        # The common runner holds all of a command's input and output in memory.
        argv = ["git", "-C", self.directory, *INERT, *args]
        log.command(argv)
        whole = git.neutral_environment() | (self.env if env is None else env)
        return children.start(argv, stdin=stdin, env=whole)

    def _finish(self, child: children.Child) -> bytes:
        out, err = child.communicate()
        if child.returncode:
            raise PccError(f"git rejects the box's result: {git.complaint(err)}.", code="git")
        return out


@contextmanager
def opened(parent: str, repo_key: str, directory: str) -> Iterator[Quarantine]:
    with tempfile.TemporaryDirectory(prefix=PREFIX, dir=parent) as folder:
        for name in ("info", "pack"):
            os.makedirs(os.path.join(folder, "objects", name))
        with open(os.path.join(folder, "objects/info/alternates"), "wb") as file:
            file.write(os.fsencode(os.path.join(repo_key, "objects")) + b"\n")
        yield Quarantine(folder, directory)


def without_filters(directory: str) -> list[str]:
    """git's flags that turn off every filter that it knows: a .gitattributes could pick any."""
    keys = git.ask(directory, "config", "-z", "--name-only", "--get-regexp", r"^filter\.") or ""
    names = {key.rpartition(".")[0] for key in keys.split("\0") if key}
    settings = ("clean=", "smudge=", "process=", "required=false")
    return [word for name in names for setting in settings for word in ("-c", f"{name}.{setting}")]
