"""The shared overview's rows and `attention` records, each with what the page shows beside it."""

from collections.abc import Sequence
from typing import NamedTuple

from pcc_board.conflicts import File
from pcc_board.feed import Feed
from pcc_board.sources import CURRENT
from pcc_common.output import Record
from pcc_common.overview import work_rows
from pcc_common.overview.work_rows import Row, is_active, of_type

_MEASURED = ("tip", "ahead", "behind", "dirty", "about", "branch", "operation", "reason")
"""The fields of a workspace that change with nothing written to the store."""


class Work(NamedTuple):
    row: Row
    supervisor: Record
    pull: Record
    files: list[File]
    """Those in which it conflicts."""
    urgency: int | None
    """The place of the first `attention` record about it."""

    @property
    def has_checkout(self) -> bool:
        """Whether it stands among the sessions and workspaces, and not only among the tasks."""
        return bool(self.row.session or (self.row.workspace and not is_active(self.row.task)))


class Card(NamedTuple):
    need: Record
    work: Work | None
    review: Record | None


def current(feed: Feed, fresh: Record | None = None) -> list[Record]:
    """Return the records that the overview reads. FRESH is a workspace that was just measured."""

    def measured(record: Record) -> Record:
        if record["type"] != "workspace" or not (measure := feed.measures.get(record["id"])):
            return record
        return record | {field: measure[field] for field in _MEASURED}

    found = [measured(record) for name in CURRENT for record in feed.records.get(name, [])]
    return [r for r in found if r.get("id") != fresh["id"]] + [fresh] if fresh else found


def of(
    records: list[Record], needs: Sequence[Record] = (), files: Sequence[File] = ()
) -> list[Work]:
    """Return all work, with what needs a person first.

    It is never sorted by activity: a row would move from under the pointer.
    """
    supervisors = {one["session_id"]: one for one in of_type(records, "supervisor")}
    pulls = {pull["branch"]: pull for pull in of_type(records, "pull_request")}
    askers = {r["id"]: r["workspace_id"] or r["session_id"] for r in of_type(records, "review")}
    places: dict[str | None, int] = {}
    for place, need in enumerate(needs):
        for key in need.get("between") or [askers.get(need["subject"]) or need["subject"]]:
            places.setdefault(key, place)

    def work(row: Row) -> Work:
        supervisor = supervisors.get(row.session["id"], {}) if row.session else {}
        keys = (row.id, row.name, supervisor.get("id", row.id))
        urgency = min((places[key] for key in keys if key in places), default=None)
        own = [file for file in files if row.name in file.sides]
        return Work(row, supervisor, pulls.get(row.main["branch"], {}), own, urgency)

    found = map(work, work_rows.of(records))
    return sorted(found, key=lambda one: len(needs) if one.urgency is None else one.urgency)


def named(name_or_id: str, records: list[Record]) -> Work | None:
    return next((one for one in of(records) if name_or_id in (one.row.id, one.row.name)), None)


def cards(needs: list[Record], records: list[Record], every: list[Work]) -> list[Card]:
    works = {one.row.id: one for one in every}
    reviews = {review["id"]: review for review in of_type(records, "review")}
    return [Card(n, works.get(n["subject"]), reviews.get(n["subject"])) for n in needs]
