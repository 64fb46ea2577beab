"""The results of the last run's merges, so that only what has changed is merged again."""

import hashlib
import json
import os
from collections.abc import Callable
from typing import Any, TypeVar

from pcc_common import __version__, places
from pcc_common.system import files

T = TypeVar("T")
KEPT_FOR = 30 * 86400


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


class Remembered:
    """Results by key. CONTEXT is all else that they depend on: if it changes, none is used."""

    def __init__(self, repo_key: str, *context: object) -> None:
        self._path = os.path.join(places.folder("cache", "radar"), f"{digest(repo_key)}.json")
        self._context = digest(__version__, *context)
        try:
            self._old: dict[str, Any] = json.loads(files.read(self._path) or "")[self._context]
        except (ValueError, KeyError, TypeError):
            self._old = {}
        self._used: dict[str, Any] = {}
        self._is_spoiled = False

    def __contains__(self, key: str) -> bool:
        return key in self._old

    def get(self, key: str, work_out: Callable[[], T]) -> T:
        """Return the result under KEY, working it out if need be. It must survive JSON."""
        if key not in self._used:
            self._used[key] = self._old[key] if key in self._old else work_out()
        result: T = self._used[key]
        return result

    def spoil(self) -> None:
        """Keep nothing new from this run: a file changed after its key was made."""
        self._is_spoiled = True

    def save(self) -> None:
        """Store the results that this run used, and drop the others."""
        if self._used.keys() != self._old.keys() and not self._is_spoiled:
            files.replace(self._path, json.dumps({self._context: self._used}).encode(), mode=0o600)
            files.expire(os.path.dirname(self._path), KEPT_FOR)
