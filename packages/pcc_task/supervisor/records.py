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
    for supervisor in found:
        reviews = reports.all_reviews() if reviews is None else reviews
        yield _supervisor(db, supervisor, reports.standing(db, supervisor, reviews))


def _supervisor(db: Store, supervisor: Supervisor, standing: reports.ReviewBacklog) -> Record:
    turns = registry.turns(db, supervisor)
    return {
        "type": "supervisor",
        "id": supervisor.id,
        "name": supervisor.title,
        "repo": supervisor.root,
        "state": supervisor.state,
        "agent": supervisor.options.agent,
        "permissions": natives.named(supervisor.options.agent).PERMISSIONS,
        "pid": supervisor.pid if supervisor.is_live else None,
        "path": supervisor.directory,
        "directory": supervisor.file(),
        "log": supervisor.file("log"),
        "session_id": supervisor.session_id,
        "conversation_id": supervisor.conversation,
        "queued": sum(turn.status == registry.QUEUED for turn in turns),
        "open_reviews": standing.open,
        "pending_reports": list(standing.owed),
        "servers": [
            {"url": server.url, "error": server.error} for server in servers.of(db, supervisor)
        ],
        "summary": next((turn.summary for turn in reversed(turns) if turn.summary), None),
        "error": supervisor.error,
        "created_at": clock.stamp(supervisor.created_at),
        "turns": [_turn(turn, supervisor) for turn in turns[-_TURNS_SHOWN:]],
    }


def _turn(turn: Turn, supervisor: Supervisor) -> Record:
    was_cut = turn.status == registry.RUNNING and not supervisor.is_live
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
