"""Changing a setting in the user's file or the repository's."""

import difflib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pcc_common import config, output, places, settings
from pcc_common.errors import UsageError
from pcc_common.settings import Setting
from pcc_common.system import clock, files, locks
from pcc_common.vcs.repos import Repo
from pcc_front.settings_files.json_file import JsonFile


def setting_named(key: str) -> Setting[Any]:
    known = settings.known()
    if key in known:
        return known[key]
    near = difflib.get_close_matches(key, known, 1)
    way_out = f"Did you mean {near[0]}?" if near else "See `pcc config list`."
    raise UsageError(f"there is no setting {key!r}. {way_out}", code="not_found")


def change(repo: Repo | None, setting: Setting[Any], text: str | None) -> None:
    """Store TEXT, or with None remove the setting. Without REPO, the file is the user's."""
    value = None if text is None else _stored_form(setting, text)
    with _editing(repo) as file:
        if text is not None:
            file.put(_place(file, setting.key), value)
        else:
            _remove(file, [setting.key])
            _remove(file, setting.key.split("."))


def add_missing(repo: Repo, values: dict[str, object]) -> None:
    """Store, in one write, each of VALUES for which the repository's file has none."""
    with _editing(repo) as file:
        for key, value in values.items():
            if file.get(place := _place(file, key)) is None:
                file.put(place, value)


def _place(file: JsonFile, key: str) -> list[str]:
    """Return where KEY goes: nested, unless the file spells it as one name."""
    return [key] if file.source([key]) else key.split(".")


@contextmanager
def _editing(repo: Repo | None) -> Iterator[JsonFile]:
    """Write the file if the block changes it. One that was trusted or empty is then trusted."""
    path = os.path.join(repo.root, config.REPO_FILE) if repo else places.user_config("config.json")
    with locks.hold("config", path):
        file, before = JsonFile(path), config.Config(repo)
        yield file
        if file.content == file.original:
            return
        # Trust is for the very bytes that were edited, not for what the file held a moment later.
        trusted = before.repo_file and before.repo_file.content == file.original
        files.replace(path, file.content)
        if repo and (not file.original.strip() or (trusted and before.is_trusted)):
            config.trust(repo, file.content)


def as_typed(setting: Setting[Any], value: object) -> str:
    """Return VALUE as a person would give it to `config set`."""
    if isinstance(value, int | float) and _is_duration(setting):
        short = clock.span(value)
        return short if clock.parse_duration(short) == value else f"{value:.15g}s"
    if isinstance(value, list) and all(isinstance(v, str) and "," not in v for v in value):
        return ",".join(value)
    return output.as_field(value)


def _is_duration(setting: Setting[Any]) -> bool:
    try:
        return bool(setting.parse("1m") == 60)
    except ValueError:
        return False


def _stored_form(setting: Setting[Any], text: str) -> object:
    text.encode()
    parsed = config.checked(setting, text, "config set")
    # A duration stays as it was typed: `30d` reads better than its seconds.
    return parsed if isinstance(parsed, bool | int | list | dict) else text


def _remove(file: JsonFile, path: list[str]) -> None:
    if file.source(path):
        file.remove(path)
        if path[:-1] and not file.get(path[:-1]):
            _remove(file, path[:-1])
