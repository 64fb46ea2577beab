"""What each running `land` is testing and has yet to test, for other commands to show."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.output import Record
from pcc_common.system import clock, processes
from pcc_merge import tables

TESTING, WAITING = "testing", "waiting"


class Entry(NamedTuple):
    name: str
    workspace_id: str
    target: str
    state: str
    since: float


def report(caller: Caller, entries: Sequence[Entry]) -> None:
    """Replace this process's entries, and delete those of a `land` that was killed."""
    db, key, me = tables.of(caller), caller.repo.key, processes.myself()
    with db.transaction():
        for process in _by_process(caller):
            if process == me or processes.is_alive(process) is False:
                delete = "DELETE FROM landing_progress WHERE repo = ? AND process = ?"
                db.execute(delete, [key, process])
        if entries:
            row = {"repo": key, "process": me, "entries": json.dumps(entries)}
            db.insert("landing_progress", row)


def records(caller: Caller) -> list[Record]:
    """Return a `landing_progress` record for each workspace in the queue of a running `land`."""
    return [
        {"type": "landing_progress", "repo": caller.repo.root}
        | entry._asdict()
        | {"since": clock.stamp(entry.since), "pid": processes.pid_of(process)}
        for process, entries in _by_process(caller).items()
        if processes.is_alive(process) is not False
        for entry in map(Entry._make, json.loads(entries))
    ]


def _by_process(caller: Caller) -> dict[str, str]:
    query = "SELECT process, entries FROM landing_progress WHERE repo = ? ORDER BY rowid"
    return dict(tables.of(caller).execute(query, [caller.repo.key]).fetchall())
