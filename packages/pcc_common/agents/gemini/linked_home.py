"""A home folder for Gemini CLI that holds links to all of the user's own, and one extension more.

It has no flag that adds hooks for one launch. What it writes through a link reaches the user's
files at once. What it makes anew, or writes over a link, is moved there when it exits.
"""

import json
import os
from collections.abc import Mapping

from pcc_common import places
from pcc_common.system import files, locks

VARIABLE, EXTENSION = "GEMINI_CLI_HOME", "pcc"

_FOLDERS = {"": ".gemini", ".gemini": "extensions", ".gemini/extensions": EXTENSION}
"""The folders that are real here, each with the one entry of it that is not a link."""
_SOURCE = "source"


def users() -> str:
    """Return the home that Gemini CLI would have without pcc."""
    chosen = os.path.abspath(os.environ.get(VARIABLE) or os.path.expanduser("~"))
    is_ours = os.path.dirname(os.path.dirname(chosen)) == places.home("gemini")
    return os.readlink(os.path.join(os.path.dirname(chosen), _SOURCE)) if is_ours else chosen


def prepare(extension: Mapping[str, object]) -> str:
    """Bring the home up to date, with EXTENSION's JSON files in it, and return its path."""
    theirs, ours = users(), _path()
    with locks.hold("gemini-home"):
        for name, content in extension.items():
            path = os.path.join(
                places.folder("gemini"), ours, ".gemini/extensions", EXTENSION, name
            )
            files.replace(path, json.dumps(content).encode())
        if not os.path.lexists(source := os.path.join(os.path.dirname(ours), _SOURCE)):
            os.symlink(theirs, source)
        _synchronise(ours, theirs)
    return ours


def hand_back() -> None:
    if os.path.isdir(_path()):
        with locks.hold("gemini-home"):
            _synchronise(_path(), users())


def _path() -> str:
    return places.home("gemini", locks.file_name(users()), "home")


def _synchronise(ours: str, theirs: str) -> None:
    for folder, own in _FOLDERS.items():
        here, there = os.path.join(ours, folder), os.path.join(theirs, folder)
        names = {*os.listdir(here), *(os.listdir(there) if os.path.isdir(there) else ())}
        for name in names - {own}:
            if not name.endswith((".lock", ".tmp")):  # Those of a Gemini CLI that is running.
                _link(os.path.join(here, name), os.path.join(there, name))


def _link(here: str, there: str) -> None:
    if os.path.lexists(here) and not os.path.islink(here):
        _move(here, os.path.realpath(there))
    if not os.path.lexists(here):
        os.symlink(there, here)
    elif not os.path.lexists(there):
        os.unlink(here)


def _move(here: str, there: str) -> None:
    """Move HERE to THERE. Folders are merged, and of two files the later one stays."""
    import shutil

    if os.path.isdir(here) and os.path.isdir(there) and not os.path.islink(here):
        for name in os.listdir(here):
            _move(os.path.join(here, name), os.path.join(there, name))
        os.rmdir(here)
    elif os.path.lexists(there) and os.lstat(there).st_mtime > os.lstat(here).st_mtime:
        os.unlink(here)
    else:
        os.makedirs(os.path.dirname(there), exist_ok=True)
        shutil.move(here, there)
