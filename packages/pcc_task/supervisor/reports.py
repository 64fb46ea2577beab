"""The reports that a supervisor owes its agent. pcc-review keeps them; only receipts are here."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from pcc_common.output import Record
from pcc_common.state.store import Store
from pcc_common.system import clock
from pcc_common.tools import Sibling
from pcc_task.supervisor import servers
from pcc_task.supervisor.registry import Supervisor
from pcc_task.supervisor.servers import Server

REVIEW = Sibling("review", used_by=__name__)


class ReviewBacklog(NamedTuple):
    open: list[str]
    owed: dict[str, int]
    """Reports that are not acknowledged, each with how often the agent has read it."""
    servers: dict[str, Server]
    """Where those of them are that are not on this machine."""

    @property
    def in_reach(self) -> list[str]:
        """The owed reports that can be read now, and whose count of readings is up to date."""
        return [r for r in self.owed if r not in self.servers or not self.servers[r].error]

    def read_since(self, before: "ReviewBacklog") -> list[str]:
        """Return the reports read since BEFORE, if its count of their readings was up to date."""
        unsure = [r for r, server in before.servers.items() if server.error]
        return [
            r for r in self.in_reach if self.owed[r] > before.owed.get(r, 0) and r not in unsure
        ]


def standing(db: Store, supervisor: Supervisor, local: Iterable[Record]) -> ReviewBacklog:
    query = "SELECT review_id FROM supervisor_receipts WHERE supervisor = ?"
    acknowledged = {review_id for (review_id,) in db.execute(query, [supervisor.id])}
    own: list[tuple[Record, Server | None]] = [
        (review, None)
        for review in local
        if review["labels"].get("agent") == supervisor.id
        or review["session_id"] in supervisor.session_ids.split()
    ]
    now = clock.stamp(time.time())
    own += [
        (r, on) for on in servers.of(db, supervisor) for r in on.reviews if r["expires_at"] > now
    ]
    found = ReviewBacklog([], {}, {})
    for review, server in own:
        if review["state"] == "open":
            found.open.append(review["id"])
        elif review["submitted_at"] and review["id"] not in acknowledged:
            found.owed[review["id"]] = review["reads"]
        else:
            continue
        if server:
            found.servers[review["id"]] = server
    return found


def all_reviews() -> list[Record]:
    """List the reviews of every repository, as an agent may ask from anywhere."""
    return REVIEW.records("list", directory="/")


def mark_delivered(review_id: str) -> None:
    REVIEW.ask("wait", "--timeout=0", review_id, directory="/")


def acknowledge(db: Store, supervisor: Supervisor, review_ids: Iterable[str]) -> None:
    rows = [(supervisor.id, review_id) for review_id in review_ids]
    db.executemany("INSERT OR IGNORE INTO supervisor_receipts VALUES (?, ?)", rows)


def prompt(review_id: str, server: Server | None) -> str:
    where = f" It is on {server.url}, so use that server's tool." if server else ""
    return (
        f"[pcc] The person has answered your review {review_id}. Call the tool sandbox_report with "
        f'reportId "{review_id}" to get their text, comments and images, even if you have seen '
        f"them before.{where} Then act on the report."
    )
