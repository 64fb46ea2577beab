"""A poll of 100 subscriptions, with no remote."""

from itertools import count

from bench import pairs
from support import world
from support.world import commit, git, run

POLL = ["pcc-merge-watch", "poll"]


def measure(scratch):
    files = pairs.source_tree(1000)
    paths = list(files)
    repo = world.make_repo(scratch / "repo", files)
    names = [f"feature-{n}" for n in range(100)]
    for n, name in enumerate(names):
        # Each has a fork of its own, a new file, and an edit to a file that is there.
        commit(repo, {paths[500 + n]: "moved on\n"})
        git(repo, "switch", "-qc", name)
        commit(repo, {f"{name}.py": "new\n"})
        commit(repo, {paths[n]: files[paths[n]] + "edited\n"})
        git(repo, "switch", "-q", "main")
    run("pcc-merge-watch", "subscribe", *names, cwd=repo)
    run(*POLL, cwd=repo)

    def poll():
        return pairs.timed(POLL, cwd=repo)

    yield pairs.ratio("poll, 100 subscriptions, no ref moved", poll, target=2)
    rounds = count()

    def poll_after_a_commit():
        path = paths[next(rounds)]
        commit(repo, {path: "a file that a branch has changed too\n" + files[path]})
        return poll()

    yield pairs.ratio("poll, 100 subscriptions, one new commit", poll_after_a_commit, target=5)
