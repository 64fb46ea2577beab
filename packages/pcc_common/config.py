"""Looking a setting up: the environment, then the repository's file, then the user's."""

import json
import os
from functools import cached_property
from typing import Any, TypeVar

from pcc_common import places
from pcc_common.errors import UsageError
from pcc_common.settings import Setting
from pcc_common.system import files, locks, log
from pcc_common.vcs.repos import Repo

T = TypeVar("T")

REPO_FILE = ".parallel-cc.json"
SIZE_LIMIT = 1 << 20
DEPTH_LIMIT = 200
"""Well short of where `json`, or what walks its values, runs out of stack."""


class ConfigFile:
    """One settings file. `worktree.root` may be nested in it, or spelled as one key."""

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
    """Parse the JSON object in a file that people edit. An empty file is an empty object."""
    text = files.decode(content, path)
    values = parse_json(text, path, code="config") if text.strip() else {}
    if not isinstance(values, dict):
        raise UsageError(f"{path} must hold one JSON object, in braces.", code="config")
    return values


def parse_json(text: str, source: str, *, first_line: int = 1, code: str | None = None) -> object:
    """Parse JSON that a person wrote. A mistake is named, with its line in SOURCE."""
    try:
        value = json.loads(text)
        if not _is_too_deep(value):
            return value
    except json.JSONDecodeError as error:
        at, cause = _mistake(error)
        line = first_line + text.count("\n", 0, at)
        problem = f"{source}, line {line}: not valid JSON ({cause}). Fix it, then try again."
        raise UsageError(problem, code=code) from None
    except ValueError:
        raise UsageError(f"{source} has a number that is too long. Quote it.", code=code) from None
    except RecursionError:
        pass
    problem = f"{source} is nested too deeply: over {DEPTH_LIMIT} levels. Flatten it."
    raise UsageError(problem, code=code)


def _mistake(error: json.JSONDecodeError) -> tuple[int, str]:
    """Return where a JSON mistake is and what it is, alike in every version of Python."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if before.endswith(",") and rest.startswith(("}", "]")):
        return len(before), "a trailing comma"
    if "trailing comma" in error.msg:
        return error.pos, "a trailing comma"
    if rest.startswith(("//", "/*", "#")):
        return error.pos, "a comment"
    if rest.startswith(("'", "\u2018", "\u201c", "\u201d")):
        return error.pos, f'{rest[0]} in place of "'
    if rest and not rest[0].isprintable() and rest[0] not in "\r\n":
        return error.pos, f"the unseen character U+{ord(rest[0]):04X}"
    return error.pos, error.msg.lower().removesuffix(" at").removesuffix(" starting")


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(DEPTH_LIMIT + 1):
        holders = [it for it in level if isinstance(it, dict | list)]
        if not holders:
            return False
        level = [part for it in holders for part in (it.values() if isinstance(it, dict) else it)]
    return True


class Config:
    def __init__(self, repo: Repo | None) -> None:
        self.repo = repo
        self.user_file = ConfigFile(places.user_config("config.json"))
        self.repo_file = ConfigFile(os.path.join(repo.root, REPO_FILE)) if repo else None
        self._warned: set[str] = set()

    def get(self, setting: Setting[T]) -> T:
        return self.lookup(setting)[0]

    def lookup(self, setting: Setting[T], *, warn: bool = True) -> tuple[T, str]:
        """The value and its source: `environment`, `repository`, `user` or `default`.

        With WARN it says, once, if the repository's value lacks trust.
        """
        if not warn:
            self._warned.add(setting.key)
        if value := in_environment(setting):
            return checked(setting, value, setting.variable), "environment"
        theirs = self.repo_file.get(setting.key) if self.repo_file else None
        if not self.repo_file or theirs is None:
            return self._own(setting)
        if not setting.needs_trust or self.is_trusted:
            return checked(setting, theirs, self.repo_file.path), "repository"
        own, source = self._own(setting)
        if not setting.restrict:
            self._warn_untrusted(setting.key, "is ignored")
            return own, source
        wanted = checked(setting, theirs, self.repo_file.path)
        strictest = setting.restrict(own, wanted)
        if strictest != wanted:
            self._warn_untrusted(setting.key, "can only restrict")
        return strictest, source if strictest == own else "repository"

    def _own(self, setting: Setting[T]) -> tuple[T, str]:
        """Return the user's value, or else the default."""
        if (found := self.user_file.get(setting.key)) is None:
            return setting.default, "default"
        return checked(setting, found, self.user_file.path), "user"

    @property
    def is_trusted(self) -> bool:
        """Whether the user has trusted the repository's file exactly as it is now."""
        if not self.repo or not self.repo_file:
            return False
        return files.read(_trust_path(self.repo)) == _trust_note(self.repo, self.repo_file.content)

    def _warn_untrusted(self, key: str, effect: str) -> None:
        if key not in self._warned:
            self._warned.add(key)
            log.say(f"{key} in {REPO_FILE} {effect} until you run `pcc trust`.")


def in_environment(setting: Setting[Any]) -> str:
    # An env file that was saved with CRLF leaves a CR on each value.
    return os.environ.get(setting.variable, "").rstrip("\r")


def checked(setting: Setting[T], value: object, source: str) -> T:
    try:
        return setting.parse(value)
    except ValueError as error:
        problem = f"{source}: {setting.key} {error}, not {json.dumps(value)[:80]}."
    except RecursionError:
        problem = f"{source}: {setting.key} is nested too deeply. Flatten it."
    raise UsageError(problem, code="config")


def trust(repo: Repo, content: bytes | None) -> None:
    """Trust the repository's file for as long as it holds CONTENT. None withdraws the trust."""
    places.folder("trust")
    note = b"" if content is None else _trust_note(repo, content)
    files.replace(_trust_path(repo), note, mode=0o600)


def _trust_path(repo: Repo) -> str:
    return places.home("trust", locks.file_name(repo.key))


def _trust_note(repo: Repo, content: bytes) -> bytes:
    return os.fsencode(repo.key) + b"\0" + content
