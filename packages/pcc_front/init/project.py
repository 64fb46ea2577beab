"""A project's tracked files, which are all that a new workspace or a box has."""

import os
import posixpath
import shlex
import tomllib
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from pcc_common import config
from pcc_common.errors import UsageError
from pcc_common.system import files
from pcc_common.vcs import git

_DEEPEST = 3
_NOT_THE_PROJECT = {
    *("example", "examples", "sample", "samples", "demo", "demos", "template", "templates"),
    *("test", "tests", "__tests__", "testdata", "fixtures", "__fixtures__", "e2e", "fuzz"),
    *("vendor", "third_party", "node_modules", "doc", "docs", "bench", "benchmarks"),
}


class Part(NamedTuple):
    """What one package manager does for one folder. The commands run in that folder."""

    tool: str
    setup: str
    test: str | None
    lock_file: str | None = None
    regenerate: str | None = None
    activate: str = ""
    """Put before a command, this lets it find what `setup` installed."""
    box_setup: str | None = None
    """Where a box needs another command than `setup`."""


class Folder:
    """One folder of a repository. Its `path` is empty for the top."""

    def __init__(self, root: str, tracked: frozenset[str], path: str = "") -> None:
        self.root, self.tracked, self.path = root, tracked, path

    @classmethod
    def top(cls, root: str) -> "Folder":
        return cls(root, frozenset(git.fields(root, "ls-files", "-z")))

    def at(self, path: str) -> "Folder":
        return Folder(self.root, self.tracked, self.name_of(path))

    def name_of(self, name: str) -> str:
        """Return NAME's path from the top of the repository."""
        return posixpath.join(self.path, name)

    def has(self, name: str) -> bool:
        return self.name_of(name) in self.tracked

    def first(self, *names: str) -> str | None:
        return next(filter(self.has, names), None)

    @cached_property
    def files(self) -> list[str]:
        """The tracked files at any depth, by their paths from here."""
        prefix = f"{self.path}/" if self.path else ""
        return sorted(path[len(prefix) :] for path in self.tracked if path.startswith(prefix))

    def with_any(self, *names: str) -> Iterator["Folder"]:
        """Yield the folders that have one of NAMES, outer ones first, less examples and tests."""
        places = {path.rpartition("/")[0] for path in self.files if path.split("/")[-1] in names}
        for steps in sorted(place.split("/") for place in places):
            is_aside = any(step in _NOT_THE_PROJECT or step.startswith(".") for step in steps)
            if len(steps) <= _DEEPEST and not is_aside:
                yield self.at("/".join(steps))

    def is_ignored(self, name: str) -> bool:
        return git.ask(self.root, "check-ignore", "-q", "--", self.name_of(name)) is not None

    def is_present(self, name: str) -> bool:
        """Whether the file is there, tracked or not."""
        return os.path.exists(os.path.join(self.root, self.name_of(name)))

    def start_of(self, name: str, size: int = 1000) -> bytes:
        """Return a file's first bytes, or none if a sparse checkout or the user removed it."""
        path = os.path.join(self.root, self.name_of(name))
        if not self.has(name) or not os.path.isfile(path):
            return b""
        with open(path, "rb") as file:
            return file.read(size)

    def text(self, name: str, *, strict: bool = True) -> str:
        """Return a file's text, with plain line ends. Unless STRICT, any byte is taken."""
        content = self._content(name)
        if not strict:
            content = content.decode(files.encoding_of(content), "replace").encode()
        return "\n".join(files.lines(files.decode(content, self.name_of(name))))

    def json(self, name: str) -> dict[str, Any]:
        return config.parse_object(self._content(name), self.name_of(name))

    def toml(self, name: str) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text(name))
        except (ValueError, RecursionError) as error:
            problem = f"{self.name_of(name)} is not valid TOML: {error}. Fix it, then try again."
            raise UsageError(problem, code="config") from None

    def _content(self, name: str) -> bytes:
        if len(content := self.start_of(name, config.SIZE_LIMIT + 1)) > config.SIZE_LIMIT:
            problem = f"{self.name_of(name)} is over 1 MiB. Use `pcc config set` for this project."
            raise UsageError(problem, code="config")
        return content


def in_folder(path: str, command: str) -> str:
    """Return a shell command that runs COMMAND in the folder PATH, which may be empty."""
    path = f"./{path}" if path.startswith("-") else path
    return f"(cd {shlex.quote(path)} && {command})" if path else command


def table(value: object, *keys: str) -> dict[str, Any]:
    """Return the object under KEYS, or an empty one if the file has anything else there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def strings(value: object) -> list[str]:
    """Return the strings of a list, or none if VALUE is anything else."""
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []
