import os

from pcc_common.state import store
from support import world


def test_stats_has_durations_and_worktrees_with_the_busiest_repository_first(repo, scratch, agents):
    quiet = world.make_repo(scratch / "a-quiet-one")
    agents.start(quiet, "alone")
    spans = {"desk": (0, 600), "auth": (100, 200), "search": (300, 500)}
    started = {name: agents.start(repo, name) for name in spans}
    world.run("pcc-session", "stop", "auth")
    for name, (start, end) in spans.items():
        times = {"started_at": 1e9 + start, "ended_at": 1e9 + end}
        store.connect().update("sessions", started[name]["id"], times)

    busy, other = world.records("pcc-session", "stats", cwd=scratch)
    assert other["repo"] == str(quiet)
    assert busy == {
        "type": "stats",
        "repo": str(repo),
        "sessions": 3,
        "most_at_once": 2,
        "total_seconds": 900,
        "median_seconds": 200,
        "longest_seconds": 600,
        "worktrees_made": 2,
        "worktrees_cleaned": 1,
    }


def test_a_heartbeat_says_when_the_agent_last_acted(repo, agents):
    session = agents.start(repo, "desk")
    long_ago = {"started_at": 1e9, "activity_since": 1e9, "activity": "working"}
    store.connect().update("sessions", session["id"], long_ago)
    env = os.environ | {"PARALLEL_CC_SESSION_ID": session["id"]}

    def acted_at():
        return world.records("pcc-session", "list")[0]["acted_at"]

    assert acted_at().startswith("2001-")
    world.run(world.ROOT / "hooks/pcc-hook", "beat", stdin="{}", env=env)
    assert acted_at() >= session["started_at"]
