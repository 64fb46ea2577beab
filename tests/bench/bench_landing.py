"""A batched landing against git's own commands, and the test runs that it needs."""

import os
import time

from bench.pairs import Figure, ratio, scratch_folder, source_tree, timed
from pcc_merge.landing.scheduler import Policy
from support import many_workspaces, queue_simulation, world

FILES = source_tree(5000)
BATCH = 20
LAND = ["pcc-merge", "land", "--all", "--batch", "--test"]


def fill(repo, names):
    """Make a workspace for each of NAMES, and move the target so that each needs a rebase."""
    paths = many_workspaces.add(repo, {name: {f"work/{name}": name} for name in names})
    world.commit(repo, {"moved.txt": str(time.time())})
    return paths


def against_git(folder):
    repo = world.make_repo(folder / "large", FILES)

    def ready():
        paths = fill(repo, [os.urandom(4).hex() for _ in range(BATCH)])
        # git hashes again each file that is as new as the index.
        time.sleep(1.1)
        for path in (repo, *paths.values()):
            world.git(path, "status")
        return paths

    def ours():
        ready()
        return timed([*LAND, "true"], cwd=repo)

    def by_hand():
        return sum(
            timed(["git", "rebase", "-q", "main"], cwd=path)
            + timed(["git", "merge", "-q", "--ff-only", name], cwd=repo)
            + timed(["git", "worktree", "remove", path], cwd=repo)
            for name, path in ready().items()
        )

    what = f"land --batch, {BATCH} workspaces of {len(FILES):,} files"
    return ratio(what, ours, by_hand, "x rebase, merge, remove", target=1.3, rounds=1)


def simulated_runs():
    for bad, most in ((0, 1), (2, 16), (5, 30), (15, 54)):
        runs = queue_simulation.mean("runs", Policy(batch=True), bad)
        yield Figure(f"50 workspaces, {bad} bad, simulated", runs, "test runs", most)
    rounds = queue_simulation.mean("rounds", Policy(batch=True, jobs=4), 2)
    yield Figure("50 workspaces, 2 bad, --jobs 4, simulated", rounds, "test lengths", 9)


def measure(_scratch):
    yield from simulated_runs()
    with scratch_folder(in_memory=True) as folder:
        yield against_git(folder)
