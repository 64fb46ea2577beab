"""Making trees and commits in memory, where no checkout sees it."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from pcc_common import places
from pcc_common.system import children, files
from pcc_common.vcs import git
from pcc_common.vcs.repos import Repo
from pcc_common.work import snapshots

_PLAIN_MERGE = "git merge-file --marker-size=%L %A %O %B || exit 1"
# They copy each file into the repository. LFS can be told another place.
_STORING_FILTERS = {"annex", "fat", "media"}


class Entry(NamedTuple):
    mode: str
    id: str

    @property
    def is_submodule(self) -> bool:
        return self.mode == "160000"

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")

    @property
    def exists(self) -> bool:
        return self.mode != "000000"


def nul_separated(items: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(item) + b"\0" for item in items)


def read_objects(directory: str, ids: Sequence[str], env: git.Env | None = None) -> list[bytes]:
    """Return the content of each object, read by one process."""
    request = "".join(f"{name}\n" for name in ids).encode()
    output = git.run(directory, "cat-file", "--batch", stdin=request, env=env).stdout
    contents, start = [], 0
    for _ in ids:
        body = output.index(b"\n", start) + 1
        end = body + int(output[start:body].split()[2])
        contents.append(output[body:end])
        start = end + 1
    return contents


class Workbench:
    """A work tree of links to the main checkout's files.

    git finds attributes and the user's merge drivers through them, but leaves the drivers'
    temporary files here, where no agent can commit them.
    """

    def __init__(self, repo: Repo, folder: str, *, keep_objects: bool) -> None:
        self.repo = repo
        self._folder = folder
        self._top = os.path.join(folder, "top")
        os.mkdir(self._top)
        for name in os.listdir(repo.root) if repo.root != repo.key else ():
            source, link = os.path.join(repo.root, name), os.path.join(self._top, name)
            if name == ".gitattributes":  # git does not follow a link of this name.
                shutil.copyfile(source, link)
            elif name != ".git":
                os.symlink(source, link)
        self.objects: dict[str, str] = {}
        """The environment under which git, run elsewhere, shares this bench's objects."""
        if not keep_objects:
            os.makedirs(f"{folder}/objects/info")
            with open(f"{folder}/objects/info/alternates", "wb") as alternates:
                alternates.write(os.fsencode(f"{repo.key}/objects\n"))
            self.objects = {"GIT_OBJECT_DIRECTORY": f"{folder}/objects"}

    def run(
        self, *args: str, stdin: bytes = b"", env: git.Env | None = None, check: bool = True
    ) -> children.Finished:
        place = {
            "GIT_DIR": self.repo.key,
            "GIT_WORK_TREE": self._top,
            "GIT_INDEX_FILE": f"{self._folder}/index",
        }
        plain = ("-c", "core.fsmonitor=false", "-c", "core.splitIndex=false")
        env = {**place, **self.objects, **(env or {})}
        return git.run(self._top, *plain, *args, stdin=stdin, env=env, check=check)

    def text(self, *args: str, stdin: bytes = b"", env: git.Env | None = None) -> str:
        return os.fsdecode(self.run(*args, stdin=stdin, env=env).stdout).removesuffix("\n")

    def tree_of(self, commit: str) -> str:
        return self.text("rev-parse", f"{commit}^{{tree}}")

    def commit(self, tree: str, *parents: str) -> str:
        """Make a commit on no branch, to give to a merge."""
        return snapshots.commit(self.repo.key, tree, parents, "pcc", env=self.objects)

    def changed(self, old: str, new: str) -> dict[str, str]:
        return git.changed(self.repo.key, old, new, env=self.objects)

    def read(self, ids: Sequence[str]) -> list[bytes]:
        return read_objects(self.repo.key, ids, self.objects)

    def store(self, mode: str, content: bytes) -> Entry:
        return Entry(mode, self.text("hash-object", "-w", "--stdin", stdin=content))

    def edited(self, tree: str, entries: Mapping[str, Entry]) -> str:
        """Return TREE with ENTRIES in it. One whose mode is zero is taken out."""
        if not entries:
            return tree
        index = {"GIT_INDEX_FILE": f"{self._folder}/index-{os.urandom(8).hex()}"}
        listing = nul_separated(f"{e.mode} {e.id}\t{path}" for path, e in entries.items())
        self.run("read-tree", tree, env=index)
        self.run("update-index", "-z", "--index-info", stdin=listing, env=index)
        return self.text("write-tree", env=index)

    @cached_property
    def _settings(self) -> dict[str, str]:
        """git's settings for merges and filters."""
        said = git.ask(self.repo.key, "config", "-z", "--get-regexp", r"^(merge|filter)\.") or ""
        return dict(row.partition("\n")[::2] for row in said.split("\0") if row)

    @property
    def merge_rules(self) -> object:
        """The settings and uncommitted attributes on which a merge's result depends."""
        attributes = (f"{self._top}/.gitattributes", f"{self.repo.key}/info/attributes")
        return self._settings, list(map(files.read, attributes))

    @cached_property
    def without_filters(self) -> dict[str, str]:
        """The environment under which git runs no filter."""
        return _as_environment(_turned_off(self._filters))

    @cached_property
    def for_snapshots(self) -> dict[str, str]:
        """The environment for a snapshot. If it is thrown away, no filter may write to .git."""
        if not self.objects:
            return {}
        settings = {"lfs.storage": f"{self._folder}/lfs", "core.looseCompression": "0"}
        settings |= _turned_off(self._filters & _STORING_FILTERS)
        return self.objects | _as_environment(settings)

    @property
    def _filters(self) -> set[str]:
        keys = (key for key in self._settings if key.startswith("filter."))
        return {key.removeprefix("filter.").rpartition(".")[0] for key in keys}

    @property
    def _drivers(self) -> dict[str, bool]:
        """The configured merge drivers, and whether each is pcc's."""
        return {
            key.removeprefix("merge.").removesuffix(".driver"): "pcc-merge" in command
            or "pcc_merge" in command
            for key, command in self._settings.items()
            if key.startswith("merge.") and key.endswith(".driver")
        }

    @property
    def without_our_driver(self) -> list[str]:
        """git options that turn off pcc's merge driver, which would settle conflicts unseen."""
        ours = (name for name, is_ours in self._drivers.items() if is_ours)
        return [word for name in ours for word in ("-c", f"merge.{name}.driver={_PLAIN_MERGE}")]

    def has_users_driver(self, path: str) -> bool:
        theirs = {name for name, is_ours in self._drivers.items() if not is_ours}
        query = ("check-attr", "-z", "merge", "--", path)
        return bool(theirs) and self.text(*query).split("\0")[2] in theirs


def _turned_off(filters: Iterable[str]) -> dict[str, str]:
    off = {"clean": "", "process": "", "required": "false"}
    return {f"filter.{name}.{key}": value for name in filters for key, value in off.items()}


def _as_environment(settings: Mapping[str, str]) -> dict[str, str]:
    """Return variables that add SETTINGS to any that git gets from the environment already."""
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings.items(), first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


@contextmanager
def workbench(repo: Repo, *, keep_objects: bool) -> Iterator[Workbench]:
    """Yield a temporary workbench. Without KEEP_OBJECTS, its objects never reach the repository."""
    parent = places.folder("tmp", "merge")
    files.expire(parent, 7 * 86400)
    folder = os.path.join(parent, os.urandom(8).hex())
    os.mkdir(folder, 0o700)
    try:
        yield Workbench(repo, folder, keep_objects=keep_objects)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
