"""A supervisor as a record, and as text for a person."""

from collections.abc import Iterable, Iterator

from pcc_common import output
from pcc_common.output import Record
from pcc_common.state.store import Store
from pcc_common.system import clock, log
from pcc_task.supervisor import natives, registry, reports, servers
from pcc_task.supervisor.registry import Supervisor, Turn

_TURNS_SHOWN = 20
_FACTS = ("name", "state", "agent", "permissions", "path", "conversation_id", "log", "error")
_LISTS = ("open_reviews", "pending_reports")


def supervisors(db: Store, found: Iterable[Supervisor]) -> Iterator[Record]:
    reviews = None
    for it in found:
        reviews = reports.all_reviews() if reviews is None else reviews
        yield _supervisor(db, it, reports.standing(db, it, reviews))


def _supervisor(db: Store, it: Supervisor, standing: reports.ReviewBacklog) -> Record:
    turns = registry.turns(db, it)
    return {
        "type": "supervisor",
        "id": it.id,
        "name": it.title,
        "repo": it.root,
        "state": it.state,
        "agent": it.options.agent,
        "permissions": natives.named(it.options.agent).PERMISSIONS,
        "pid": it.pid if it.is_live else None,
        "path": it.directory,
        "directory": it.file(),
        "log": it.file("log"),
        "session_id": it.session_id,
        "conversation_id": it.conversation,
        "queued": sum(turn.status == registry.QUEUED for turn in turns),
        "open_reviews": standing.open,
        "pending_reports": list(standing.owed),
        "servers": [{"url": server.url, "error": server.error} for server in servers.of(db, it)],
        "summary": next((turn.summary for turn in reversed(turns) if turn.summary), None),
        "error": it.error,
        "created_at": clock.stamp(it.created_at),
        "turns": [_turn(turn, it) for turn in turns[-_TURNS_SHOWN:]],
    }


def _turn(turn: Turn, it: Supervisor) -> Record:
    was_cut = turn.status == registry.RUNNING and not it.is_live
    return {
        "status": registry.INTERRUPTED if was_cut else turn.status,
        "prompt": turn.prompt[:2000],
        "review_id": turn.review_id,
        "summary": turn.summary,
        "error": turn.error,
        "started_at": clock.stamp(turn.started_at),
        "ended_at": clock.stamp(turn.ended_at),
    }


def page(record: Record) -> str:
    lines = [output.as_sheet({name: record[name] or None for name in _FACTS + _LISTS})]
    for server in record["servers"]:
        lines += [log.printable(f"{server['url']}: {server['error']}")] * bool(server["error"])
    for turn in record["turns"]:
        asked = f"report {turn['review_id']}" if turn["review_id"] else turn["prompt"]
        lines += ["", f"{output.bold(turn['status'])}  {log.printable(asked)[:200]}"]
        said = "\n".join(filter(None, (turn["summary"], turn["error"])))
        lines += [f"  {log.printable(line)}" for line in said.splitlines()]
    return "\n".join(lines)
