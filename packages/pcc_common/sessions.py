"""The shared table of sessions. pcc-session writes it; every tool may read it."""

from typing import NamedTuple

from pcc_common import flags, processes
from pcc_common.store import Store

ID_VARIABLE = "PARALLEL_CC_SESSION_ID"
AGENT_VARIABLE = "PCC_AGENT_ID"
"""Set by a supervisor: the id of one conversation, through all its turns and restarts."""
WORKING, IDLE, NEEDS_YOU = "working", "idle", "needs you"


class Session(NamedTuple):
    id: str
    repo: str
    name: str
    address: str
    """What holds its claims and its inbox: its workspace's id, which outlives it, or its own."""
    path: str
    branch: str | None
    is_main: bool
    origin: str
    """The checkout from which it was launched."""
    pid: int
    process: str
    started_by: str
    """`run`, `start` or `hook`."""
    program: str | None
    port: int | None
    activity: str
    activity_since: float
    started_at: float
    ended_at: float | None = None

    @property
    def alive(self) -> bool | None:
        return self.ended_at is None and processes.is_alive(self.process)

    @property
    def is_live(self) -> bool:
        """Alive, or not known to be dead."""
        return self.alive is not False

    @property
    def acted_at(self) -> float:
        return max(self.activity_since, flags.since(self.id, flags.BEAT) or 0)


def select(db: Store, condition: str, *values: object) -> list[Session]:
    """The sessions that meet an SQL condition, oldest first."""
    query = f"SELECT {', '.join(Session._fields)} FROM sessions WHERE {condition} ORDER BY rowid"
    return [Session(*row) for row in db.execute(query, values)]


def live(db: Store, repo_key: str) -> list[Session]:
    return [s for s in select(db, "repo = ? AND ended_at IS NULL", repo_key) if s.is_live]


def by_id(db: Store, session_id: str) -> Session | None:
    return next(iter(select(db, "id = ?", session_id)), None)


def find(db: Store, repo_key: str, name_or_id: str) -> Session | None:
    """A name that was used more than once means the session that is open, else the latest."""
    found = select(db, "repo = ?1 AND (name = ?2 OR id = ?2)", repo_key, name_or_id)
    return max(reversed(found), key=lambda s: s.ended_at is None, default=None)
