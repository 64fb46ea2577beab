"""The reports that a supervisor owes its agent. pcc-review keeps them; only receipts are here."""

from collections.abc import Iterable
from typing import NamedTuple

from pcc_common.store import Store
from pcc_common.tools import Sibling
from pcc_task.supervisor.registry import Supervisor

REVIEW = Sibling("review", used_by=__name__)


class Standing(NamedTuple):
    open: list[str]
    owed: dict[str, int]
    """Reports that are not acknowledged, each with how often the agent has read it."""


def standing(db: Store, it: Supervisor, reviews: Iterable[dict[str, object]]) -> Standing:
    query = "SELECT review_id FROM supervisor_receipts WHERE supervisor = ?"
    acknowledged = {review_id for (review_id,) in db.execute(query, [it.id])}
    found = Standing([], {})
    for review in reviews:
        review_id, labels, reads = str(review["id"]), review["labels"], review["reads"]
        assert isinstance(labels, dict) and isinstance(reads, int)
        if labels.get("agent") != it.id and review["session_id"] not in it.session_ids.split():
            continue
        if review["state"] == "open":
            found.open.append(review_id)
        elif review["submitted_at"] and review_id not in acknowledged:
            found.owed[review_id] = reads
    return found


def all_reviews() -> list[dict[str, object]]:
    """Of every repository, as an agent may ask from anywhere."""
    return REVIEW.records("list", directory="/")


def mark_delivered(review_id: str) -> None:
    REVIEW.ask("wait", "--timeout=0", review_id, directory="/")


def acknowledge(db: Store, it: Supervisor, review_ids: Iterable[str]) -> None:
    rows = [(it.id, review_id) for review_id in review_ids]
    db.executemany("INSERT OR IGNORE INTO supervisor_receipts VALUES (?, ?)", rows)


def prompt(review_id: str) -> str:
    return (
        f"[pcc] The person has answered your review {review_id}. Call the tool sandbox_report with "
        f'reportId "{review_id}" to get their text, comments and images, even if you have seen '
        "them before. Then act on the report."
    )
