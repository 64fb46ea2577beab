"""The store: whether it can be read and written, and replacing one that is damaged."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing

from pcc_common import errors, output, places
from pcc_common.caller import Caller
from pcc_common.state import store
from pcc_common.system import log
from pcc_front.checks import BROKEN, FIX, OK, WARNING, Check

_PATIENCE = 3


def the_store(caller: Caller) -> Iterator[Check]:
    shown = output.short_path(places.home("state.db"))
    try:
        with closing(store.connect(patience=_PATIENCE)) as db:
            verdict = db.execute("PRAGMA integrity_check(1)").fetchone()[0]
            with db.transaction():
                pass
    except sqlite3.DatabaseError as error:
        if check := _out_of_reach(shown, error):
            yield check
            return
        verdict = str(error)
    if verdict != "ok":
        remedy = "`pcc doctor --fix` sets it aside, and keeps all that can be read."
        detail = f"{shown} is damaged: {verdict.splitlines()[-1]}"
        yield Check("store", BROKEN, detail, remedy, _salvage)
    elif trouble := errors.disk_trouble(places.home()):
        yield Check("store", BROKEN, shown, trouble)
    elif os.stat(places.home()).st_mode & 0o077:
        detail = f"others can read {output.short_path(places.home())}"
        yield Check("store", WARNING, detail, FIX, _make_private)
    else:
        yield Check("store", OK, shown)


def _out_of_reach(shown: str, error: sqlite3.DatabaseError) -> Check | None:
    """Return the finding if the store is locked or unwritable. It may be whole, so it stays."""
    if "locked" in str(error) and isinstance(error, sqlite3.OperationalError):
        remedy = f"End the process that holds it: `lsof {shown}` names it."
    elif errors.is_damage(error):
        return None
    else:
        remedy = errors.store_trouble() or "Check that its disk is local, and sound."
    return Check("store", BROKEN, f"{shown}: {error}", remedy)


def _salvage() -> str:
    from pcc_front.checks import salvage

    aside, rows, torn = salvage.salvage()
    lost = f", though not all of {log.listed(torn)}" if torn and rows else ""
    return (
        f"{rows} rows were saved{lost}, and the damaged store is now {output.short_path(aside)}. "
        "Run `pcc doctor --fix` in each other repository too, to find its workspaces"
    )


def _make_private() -> str:
    os.chmod(places.home(), 0o700)
    return "made private"
