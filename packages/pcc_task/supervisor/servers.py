"""The remote servers that an agent has used, and what was last heard of its reviews there."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from pcc_common.output import Record
from pcc_common.state.store import Store
from pcc_task.supervisor import registry
from pcc_task.supervisor.registry import Supervisor


class Server(NamedTuple):
    url: str
    lookout: list[str]
    """The command that speaks to it. The bridge names it, as only that knows how."""
    reviews: list[Record]
    error: str | None
    """Why those may be out of date."""


def attach(db: Store, supervisor: Supervisor, url: str, lookout: Sequence[str]) -> None:
    db.execute(
        "INSERT INTO supervisor_servers VALUES (?, ?, ?, '[]', NULL)"
        " ON CONFLICT (supervisor, url) DO UPDATE SET lookout = excluded.lookout",
        [supervisor.id, url, json.dumps(lookout)],
    )


def of(db: Store, supervisor: Supervisor) -> list[Server]:
    query = "SELECT url, lookout, reviews, error FROM supervisor_servers WHERE supervisor = ?"
    return [
        Server(url, json.loads(lookout), json.loads(reviews), error)
        for url, lookout, reviews, error in db.execute(query, [supervisor.id])
    ]


def update(db: Store, supervisor: Supervisor, server: Server) -> None:
    with db.transaction():
        db.execute(
            "UPDATE supervisor_servers SET reviews = ?, error = ? WHERE supervisor = ? AND url = ?",
            [json.dumps(server.reviews), server.error, supervisor.id, server.url],
        )
        registry.update(db, supervisor)
