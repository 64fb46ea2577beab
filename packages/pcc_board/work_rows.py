"""One row for each piece of work, put together from the records that speak of it."""

from typing import NamedTuple

from pcc_common.output import Record

Known = dict[str, list[Record]]


class Row(NamedTuple):
    id: str
    name: str
    state: str
    since: str | None
    branch: str | None
    session: Record | None
    workspace: Record | None
    task: Record | None
    supervisor: Record | None
    pull: Record | None
    conflicts: list[Record]


class Waiting(NamedTuple):
    kind: str
    since: str
    record: Record
    row: Row | None = None


def rows(known: Known, measures: dict[str, Record]) -> list[Row]:
    every_session = known.get("sessions", [])
    open_ = [session for session in every_session if not session["ended_at"]]
    ended_at = {session["workspace_id"]: session["ended_at"] for session in every_session}
    spaces = {w["id"]: measures.get(w["id"], {}) | w for w in known.get("workspaces", [])}
    tasks = {task["path"]: task for task in known.get("tasks", []) if task["path"]}
    busy = {task["name"] for task in known.get("tasks", []) if not task["ended_at"]}
    supervisors = {it["session_id"]: it for it in known.get("supervisors", [])}
    pulls = {pull["branch"]: pull for pull in known.get("pulls", [])}
    conflicts: dict[str, list[Record]] = {}
    for conflict in known.get("conflicts", []):
        for name in _sides(conflict):
            conflicts.setdefault(name, []).append(conflict)

    def row(record: Record, state: str, since: str | None, workspace: Record | None) -> Row:
        branch = (workspace or record)["branch"]
        return Row(
            # The same before its workspace is listed: a row that is replaced loses the focus.
            record.get("workspace_id") or record["id"],
            record["name"],
            state,
            since,
            branch,
            record if record["type"] == "session" else None,
            workspace,
            workspace and tasks.get(workspace["path"]),
            supervisors.get(record["id"]),
            pulls.get(branch),
            conflicts.get(record["name"], []),
        )

    found = [
        row(s, s["shown_status"], s["activity_since"], spaces.get(s["workspace_id"])) for s in open_
    ]
    occupied = {session["workspace_id"] for session in open_}
    found += [
        row(w, w["reason"] or "parked", ended_at.get(w["id"]) or w["created_at"], w)
        for w in spaces.values()
        if w["id"] not in occupied and w["name"] not in busy
    ]
    # Never sorted by activity: a row would move from under the pointer.
    return found


def _sides(conflict: Record) -> list[str]:
    return list(conflict["between"][: 1 if conflict["with_target"] else 2])


def waiting(known: Known, found: list[Row]) -> list[Waiting]:
    """List who cannot go on without the person, longest wait first."""
    cards = [
        Waiting("review", review["created_at"], review)
        for review in known.get("reviews", [])
        if review["state"] == "open"
    ]
    cards += [
        Waiting("takeover", takeover["started_at"], takeover)
        for takeover in known.get("takeovers", [])
    ]
    # One that is killed, or cannot resume, has no session left to ask for help.
    cards += [
        Waiting("supervisor", _last_turn_at(it), it)
        for it in known.get("supervisors", [])
        if it["state"] in ("failed", "dead") and (it["pending_reports"] or it["queued"])
    ]
    for row in found:
        if row.session and row.state == "needs you":
            cards.append(Waiting("question", row.session["activity_since"], row.session, row))
        elif row.workspace and row.workspace["hold"] and row.since and not row.session:
            cards.append(Waiting("hold", row.since, row.workspace, row))
    return sorted(cards, key=lambda card: card.since)


def _last_turn_at(supervisor: Record) -> str:
    times = (turn.get("started_at") or "" for turn in supervisor["turns"])
    return str(max([supervisor["created_at"], *times]))
