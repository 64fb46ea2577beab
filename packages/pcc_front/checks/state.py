"""The store, and the faults that background work has logged."""

import json
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress

from pcc_common import clock, files, locks, log, output, places, store
from pcc_common.caller import Caller
from pcc_common.output import Record
from pcc_front.checks import BROKEN, OK, WARNING, Check
from pcc_front.routes import sibling

_PATIENCE = 3
_RECENT = 7 * 86400
_MOST_FAULTS = 5
_MOST_NAMES = 8


def the_store(caller: Caller) -> Iterator[Check]:
    path = places.home("state.db")
    shown = output.short_path(path)
    try:
        with closing(store.connect(patience=_PATIENCE)) as db:
            verdict = db.execute("PRAGMA quick_check(1)").fetchone()[0]
            with db.transaction():
                pass
    except sqlite3.OperationalError as error:
        remedy = "Check that it is yours to write, and that its disk is local and not full."
        if "locked" in str(error):
            remedy = f"End the process that holds it: `lsof {shown}` names it."
        yield Check("store", BROKEN, f"{shown}: {error}", remedy)
        return
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict != "ok":
        remedy = "`parallel-cc doctor --fix` sets it aside, and finds the workspaces again."
        yield Check("store", BROKEN, f"{shown} is damaged: {verdict}", remedy, _set_aside)
    elif os.stat(places.home()).st_mode & 0o077:
        detail = f"others can read {output.short_path(places.home())}"
        yield Check("store", WARNING, detail, "Run `parallel-cc doctor --fix`.", _make_private)
    else:
        yield Check("store", OK, shown)


def _set_aside() -> str:
    path = places.home("state.db")
    aside = f"{path}.damaged-{time.time_ns()}"
    with locks.hold("migrate"):
        for suffix in ("-wal", "-shm", ""):
            with suppress(FileNotFoundError):
                os.rename(path + suffix, aside + suffix)
    return (
        f"the damaged store is now {output.short_path(aside)}. "
        "Run `parallel-cc doctor --fix` in each other repository too, to find its workspaces"
    )


def _make_private() -> str:
    os.chmod(places.home(), 0o700)
    return "made private"


def forgotten(caller: Caller) -> Iterator[Check]:
    """What git, the trash and running agents show to be missing from the store."""
    if not caller.in_repository:
        return

    def rebuild() -> str:
        sibling("session").records("rebuild", directory=caller.directory)
        return "entered again"

    reply = sibling("session").ask("rebuild", "--dry-run", directory=caller.directory)
    if reply.error and reply.error.code != "store":  # `the_store` has said that.
        raise reply.error
    if names := list(dict.fromkeys(_label(record) for record in reply.records)):
        more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
        detail = f"the store does not know {', '.join(names[:_MOST_NAMES])}{more}"
        yield Check("workspaces", BROKEN, detail, "Run `parallel-cc doctor --fix`.", rebuild)


def _label(record: Record) -> str:
    if record["type"] == "session":
        return f"the agent in {output.short_path(record['path'])}"
    return f"{record['name']} (removed)" if record["ended_at"] else str(record["name"])


def faults(caller: Caller) -> Iterator[Check]:
    since = clock.stamp(time.time() - _RECENT)
    counts: Counter[str] = Counter()
    latest = {}
    for line in (files.read(places.home(log.FAULTS)) or b"").splitlines():
        with suppress(ValueError, KeyError, TypeError):
            fault = json.loads(line)
            if fault["at"] >= since:
                what = f"{fault['where']}: {fault['message']}"
                latest[what] = (fault["at"], output.cell("at", fault["at"]))
                counts[what] += 1
    if not latest:
        yield Check("faults", OK, "none in the last week")
        return
    shown = sorted(latest, key=latest.__getitem__)[-_MOST_FAULTS:]
    for what in shown:
        times = f", {counts[what]} times" if counts[what] > 1 else ""
        check = Check("faults", WARNING, f"{what} ({latest[what][1]}{times})")
        if what == shown[-1]:
            where = output.short_path(places.home(log.FAULTS))
            check = check._replace(remedy=f"All are in {where}; --fix clears it.", fix=_clear)
        yield check


def _clear() -> str:
    path = places.home(log.FAULTS)
    os.replace(path, path + ".1")
    return f"the log is now {output.short_path(path)}.1"
