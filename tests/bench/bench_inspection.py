"""What inspecting the combined result adds to a landing."""

import json
import statistics
import sys

from bench.pairs import Figure, source_tree, timed
from support import merging, world

FILES = source_tree(2000)
NAMES = list(FILES)
_TIMED = """import json, sys, time, pcc_merge.replay
from pcc_common.vcs import repos
repo, start = repos.at(sys.argv[1]).repo, time.perf_counter()
from pcc_merge.inspection.combined import inspect_combined
assert not inspect_combined(repo, target="main", **json.loads(sys.argv[2]))
print(time.perf_counter() - start)
"""


def measure(scratch):
    """Each landing changes ten files, one of which the target has changed too."""
    repo = world.make_repo(scratch / "inspected", FILES)
    commits, numbers = {}, iter(range(100))

    def landing():
        number, began = next(numbers), world.git(repo, "rev-parse", "HEAD")
        shared, *own = NAMES[number * 10 :][:10]
        work = {name: f"{FILES[name]}def added():\n    return 1\n" for name in (shared, *own)}
        merging.workspace(repo, f"w{number}", work)
        world.commit(repo, {shared: f"def other():\n    return 2\n\n\n{FILES[shared]}"})
        tip, onto = world.git(repo, "rev-parse", f"w{number}", "HEAD").split()
        seconds = timed(["pcc-merge", "land", "--no-test", f"w{number}"], cwd=repo)
        candidate = world.git(repo, "rev-parse", "HEAD")
        commits.update(began=began, tip=tip, onto=onto, candidate=candidate)
        return seconds

    def inspection():
        # In a process of its own, so that loading its modules and a grammar counts.
        return float(world.run(sys.executable, "-c", _TIMED, repo, json.dumps(commits)).stdout)

    def share():
        seconds, spent = landing(), inspection()
        return 100 * spent / (seconds - spent)

    shares = [share() for _ in range(8)][1:]
    yield Figure("inspection, added to a landing", statistics.median(shares), "%", 15)
