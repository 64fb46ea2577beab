"""Looking a setting up: the environment, then the repository's file, then the user's."""

import json
import os
from functools import cached_property
from typing import Any, TypeVar

from pcc_common import files, locks, log, places
from pcc_common.errors import UsageError
from pcc_common.repos import Repo
from pcc_common.settings import Setting

T = TypeVar("T")

REPO_FILE = ".parallel-cc.json"
SIZE_LIMIT = 1 << 20


class ConfigFile:
    """One JSON object. `worktree.root` may be nested, or spelled as one key."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.content = b""
        if os.path.isfile(path):
            with open(path, "rb") as file:
                self.content = file.read(SIZE_LIMIT + 1)

    @cached_property
    def values(self) -> dict[str, Any]:
        if len(self.content) > SIZE_LIMIT:
            raise UsageError(f"{self.path} is over 1 MiB. Shorten it.", code="config")
        return parse_object(self.content, self.path)

    def get(self, key: str) -> object:
        if key in self.values:
            return self.values[key]
        value: object = self.values
        for part in key.split("."):
            if not isinstance(value, dict):
                raise UsageError(f"{self.path}: what holds {key} must be an object.", code="config")
            if (value := value.get(part)) is None:
                break
        return value


def parse_object(content: bytes, path: str) -> dict[str, Any]:
    """The JSON object in a file that people edit. An empty file is an empty object."""
    source = files.decode(content, path)
    try:
        values = json.loads(source) if source.strip() else {}
    except json.JSONDecodeError as error:
        before = source[: error.pos].rstrip()
        line, cause = error.lineno, error.msg.lower()
        if before.endswith(",") and source[error.pos : error.pos + 1] in ("}", "]"):
            line, cause = before.count("\n") + 1, "a trailing comma"
        elif source.startswith(("//", "/*"), error.pos):
            cause = "a comment"
        problem = f"{path}, line {line}: not valid JSON ({cause}). Fix it, then try again."
        raise UsageError(problem, code="config") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{path} is nested too deeply, or too long.", code="config") from None
    if not isinstance(values, dict):
        raise UsageError(f"{path} must hold one JSON object, in braces.", code="config")
    return values


class Config:
    def __init__(self, repo: Repo | None) -> None:
        self.repo = repo
        self.user_file = ConfigFile(places.user_config("config.json"))
        self.repo_file = ConfigFile(os.path.join(repo.root, REPO_FILE)) if repo else None
        self._warned: set[str] = set()

    def get(self, setting: Setting[T]) -> T:
        return self.lookup(setting)[0]

    def lookup(self, setting: Setting[T]) -> tuple[T, str]:
        """The value and its source: `environment`, `repository`, `user` or `default`."""
        if value := os.environ.get(setting.variable):
            return checked(setting, value, setting.variable), "environment"
        for source, file in (("repository", self.repo_file), ("user", self.user_file)):
            if file is None or (found := file.get(setting.key)) is None:
                continue
            if file is self.repo_file and setting.needs_trust and not self.is_trusted:
                self._warn_untrusted(setting.key)
                continue
            return checked(setting, found, file.path), source
        return setting.default, "default"

    @property
    def is_trusted(self) -> bool:
        """Whether the user has trusted the repository's file exactly as it is now."""
        if not self.repo or not self.repo_file:
            return False
        return files.read(_trust_path(self.repo)) == _trust_note(self.repo, self.repo_file.content)

    def _warn_untrusted(self, key: str) -> None:
        if key not in self._warned:
            self._warned.add(key)
            log.say(f"{key} in {REPO_FILE} is ignored until you run `parallel-cc trust`.")


def checked(setting: Setting[T], value: object, source: str) -> T:
    try:
        return setting.parse(value)
    except ValueError as error:
        problem = f"{source}: {setting.key} {error}, not {json.dumps(value)[:80]}."
        raise UsageError(problem, code="config") from None


def trust(repo: Repo, content: bytes | None) -> None:
    """Trust the repository's file for as long as it holds CONTENT. None withdraws the trust."""
    places.folder("trust")
    note = b"" if content is None else _trust_note(repo, content)
    files.replace(_trust_path(repo), note, mode=0o600)


def _trust_path(repo: Repo) -> str:
    return places.home("trust", locks.file_name(repo.key))


def _trust_note(repo: Repo, content: bytes) -> bytes:
    return os.fsencode(repo.key) + b"\0" + content
