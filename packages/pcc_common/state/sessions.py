"""The shared table of sessions. pcc-session writes it; every tool may read it."""

from typing import NamedTuple

from pcc_common.state import hook_flags
from pcc_common.state.store import Store
from pcc_common.system import processes

ID_VARIABLE = "PARALLEL_CC_SESSION_ID"
AGENT_VARIABLE = "PCC_AGENT_ID"
"""Set by a supervisor: the id of one conversation, through all its turns and restarts."""
WORKING, IDLE, NEEDS_YOU = "working", "idle", "needs you"
UNKNOWN = "unknown"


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
    pane: str | None = None
    """The id of the tmux pane that it was started in. `tmux.panes.of` checks that it is there."""
    tmux_socket: str | None = None

    @property
    def alive(self) -> bool | None:
        return self.ended_at is None and processes.is_alive(self.process)

    @property
    def is_live(self) -> bool:
        """Whether it is alive, or at least not known to be dead."""
        return self.alive is not False

    @property
    def acted_at(self) -> float:
        return max(self.activity_since, hook_flags.since(self.id, hook_flags.BEAT) or 0)

    @property
    def asks(self) -> str | None:
        """What it needs its person for, while it does."""
        is_waiting = self.activity == NEEDS_YOU and self.ended_at is None
        return (hook_flags.read(self.id, hook_flags.ASKS) or None) if is_waiting else None

    @property
    def shown_activity(self) -> str:
        """Its activity, or "unknown" if no hook or command has ever reported one."""
        own = hook_flags.host_of(self.id) or self.id
        is_heard = any(hook_flags.since(own, f) for f in (hook_flags.ACTIVITY, hook_flags.VOICE))
        return self.activity if is_heard or self.activity != IDLE else UNKNOWN


def select(db: Store, condition: str, *values: object) -> list[Session]:
    """The sessions that meet an SQL condition, oldest first. Other tools than pcc-session use the
    named queries below.
    """
    query = f"SELECT {', '.join(Session._fields)} FROM sessions WHERE {condition} ORDER BY rowid"
    return [Session(*row) for row in db.execute(query, values)]


def live(db: Store, repo_key: str) -> list[Session]:
    return [s for s in unended(db, repo_key) if s.is_live]


def by_id(db: Store, session_id: str) -> Session | None:
    return next(iter(select(db, "id = ?", session_id)), None)


def find(db: Store, repo_key: str, name_or_id: str) -> Session | None:
    """Find a session. A name that was used more than once means the open one, else the latest."""
    found = select(db, "repo = ?1 AND (name = ?2 OR id = ?2)", repo_key, name_or_id)
    return max(reversed(found), key=lambda s: s.ended_at is None, default=None)


def unended(db: Store, repo_key: str | None = None) -> list[Session]:
    """Return the sessions not yet recorded as ended, in one repository or all. Some may be dead."""
    if repo_key is None:
        return select(db, "ended_at IS NULL")
    return select(db, "repo = ? AND ended_at IS NULL", repo_key)


def live_in(db: Store, repo_key: str, path: str) -> list[Session]:
    """Return the live sessions that work in the checkout PATH."""
    found = select(db, "repo = ? AND ended_at IS NULL AND path = ?", repo_key, path)
    return [session for session in found if session.is_live]


def guests(db: Store, host: Session) -> list[Session]:
    """Return the sessions that stand for HOST's agent in worktrees that it made for itself."""
    found = select(db, "repo = ? AND ended_at IS NULL AND process = ?", host.repo, host.process)
    return [session for session in found if hook_flags.host_of(session.id) == host.id]


def with_address(db: Store, address: str) -> list[Session]:
    """Return every session that has had ADDRESS, ended or not."""
    return select(db, "address = ?", address)


def addresses_since(db: Store, moment: float) -> set[str]:
    """Return the addresses of the sessions, in any repository, that had not ended by MOMENT."""
    query = "SELECT address FROM sessions WHERE coalesce(ended_at > ?, 1)"
    return {address for (address,) in db.execute(query, [moment])}


def names_used(db: Store, repo_key: str) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sessions WHERE repo = ?", [repo_key])}


ADDRESSES = "SELECT address FROM sessions UNION SELECT id FROM workspaces"
"""A subquery for every address that is still known, with which a tool prunes its own tables."""
