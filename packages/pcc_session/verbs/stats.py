import itertools
import statistics
import time

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.output import Record
from pcc_common.state import sessions, workspaces
from pcc_common.state.store import Store
from pcc_common.vcs import repos


@verb
def stats(caller: Caller) -> Answer:
    """Sum up each repository's sessions and worktrees, the busiest first.

    It covers what clean-up has not yet let go: 30 days, unless cleanup.retention says otherwise.

    Example: pcc-session stats
    """
    keys = caller.db.execute("SELECT repo FROM sessions UNION SELECT repo FROM workspaces")
    found = [_of(caller.db, key) for (key,) in keys.fetchall()]
    return Answer(
        sorted(found, key=lambda r: (-r["sessions"], r["repo"])), empty="No sessions yet."
    )


def _of(db: Store, repo_key: str) -> Record:
    spans = [
        (s.started_at, max(s.started_at, s.ended_at or (time.time() if s.is_live else s.acted_at)))
        for s in sessions.select(db, "repo = ?", repo_key)
    ]
    seconds = [end - start for start, end in spans] or [0]
    steps = sorted([(start, 0, 1) for start, _ in spans] + [(end, 1, -1) for _, end in spans])
    made = workspaces.select(db, "repo = ? AND state != ?", repo_key, workspaces.SPARE)
    return {
        "type": "stats",
        "repo": repos.known_as(repo_key).root,
        "sessions": len(spans),
        "most_at_once": max(itertools.accumulate(step for *_, step in steps), default=0),
        "total_seconds": round(sum(seconds)),
        "median_seconds": round(statistics.median(seconds)),
        "longest_seconds": round(max(seconds)),
        "worktrees_made": len(made),
        "worktrees_cleaned": sum(not workspace.is_open for workspace in made),
    }
