"""Work that the store and the disk disagree about."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from pcc_common import errors, output, places
from pcc_common.caller import Caller
from pcc_common.output import Record
from pcc_common.state import workspaces
from pcc_common.system import log
from pcc_common.vcs import repos
from pcc_front.checks import BROKEN, FIX, WARNING, Check
from pcc_front.routing.forwarding import sibling

_MOST_NAMES = 8


def of_this_repository(caller: Caller) -> Iterator[Check]:
    if not caller.in_repository:
        return
    if trouble := errors.disk_trouble(caller.repo.key):
        yield Check("repository", BROKEN, "cannot be written", trouble)
    yield from _forgotten(caller)
    yield from _missing(caller)


def left_behind(caller: Caller) -> Iterator[Check]:
    """Report folders that may hold the only copy of something, and that no command mentions."""
    with suppress(sqlite3.Error, OSError):  # `the_store` has said that.
        yield from _of_vanished_repositories(caller)
        yield from _of_forgotten_boxes(caller)


def _ask(caller: Caller, *words: str) -> list[Record]:
    reply = sibling("session").ask(*words, directory=caller.directory)
    if reply.error and reply.error.code not in ("store", "system"):  # `the_store` has said that.
        raise reply.error
    return reply.records


def _mend(caller: Caller, done: str, *words: str) -> str:
    sibling("session").records(*words, directory=caller.repo.root)
    return done


def _forgotten(caller: Caller) -> Iterator[Check]:
    """Return what git, the trash and running agents show to be missing from the store."""
    if found := _ask(caller, "rebuild", "--dry-run"):
        detail = f"the store does not know {log.listed(map(_label, found), _MOST_NAMES)}"
        rebuild = partial(_mend, caller, "entered again", "rebuild")
        yield Check("workspaces", BROKEN, detail, FIX, rebuild)


def _label(record: Record) -> str:
    if record["type"] == "session":
        return f"the agent in {output.short_path(record['path'])}"
    return f"{record['name']} (removed)" if record["ended_at"] else str(record["name"])


def _missing(caller: Caller) -> Iterator[Check]:
    for record in _ask(caller, "workspaces", "--quick"):
        if record["reason"] != "missing":
            continue
        name, path = record["name"], record["path"]
        restore = f"`pcc session restore {name}`"
        detail, fix = f"the folder of {name}, {output.short_path(path)}, is gone", None
        if os.path.lexists(path):
            detail = f"git no longer knows {output.short_path(path)} as the worktree of {name}"
            remedy = f"Its files are untouched: move it away, run {restore}, and copy them in."
        elif record["state"] == workspaces.ACTIVE:
            remedy = f"End its agent with `pcc stop {name}`, then run {restore}."
        elif not os.path.isdir(os.path.dirname(os.path.dirname(path))):
            remedy = f"Mount its disk again, or make it anew from git with {restore}."
        else:
            remedy = (
                "If you moved it, run `pcc session workspaces` inside it. "
                "If not, `pcc doctor --fix` makes it anew from git."
            )
            fix = partial(_mend, caller, "made anew", "restore", record["id"])
        yield Check("workspaces", BROKEN, detail, remedy, fix)


def _of_vanished_repositories(caller: Caller) -> Iterator[Check]:
    folders: dict[str, list[str]] = {}
    for workspace in workspaces.unended(caller.db):
        if not os.path.isdir(workspace.repo) and os.path.isdir(workspace.path):
            folders.setdefault(workspace.repo, []).append(output.short_path(workspace.path))
    for key, left in folders.items():
        detail = (
            f"{output.short_path(repos.known_as(key).root)} is gone, and left {log.listed(left)}"
        )
        remedy = (
            "If it was moved, run `pcc doctor` in its new place. "
            "If it was deleted, copy out the files that you need, and delete those folders."
        )
        yield Check("left over", WARNING, detail, remedy)


def _of_forgotten_boxes(caller: Caller) -> Iterator[Check]:
    if not (on_disk := set(os.listdir(places.home("boxes")))):
        return
    reply = sibling("sandbox").ask("list", "--all", directory=caller.directory)
    if not reply.error and (lost := on_disk - {box["id"] for box in reply.records}):
        paths = (output.short_path(places.home("boxes", box, "work")) for box in sorted(lost))
        detail = f"the store does not know the boxes whose files are in {log.listed(paths)}"
        yield Check("left over", WARNING, detail, "Copy out what you need, and delete each box.")
