"""The test runs of real batches of 50 workspaces, against what the simulation says they need."""

from bench.pairs import Figure
from pcc_merge.landing.scheduler import Policy
from support import many_workspaces, queue_simulation, world


def real_runs(folder, bad, jobs=1):
    [(broken, simulated)] = queue_simulation.placements(Policy(True, jobs), bad, times=1)
    repo, runs = world.make_repo(folder / f"repo-{bad}-{jobs}"), folder / f"runs-{bad}-{jobs}"
    work = {f"w{n}": {f"{n}.{'bad' if n in broken else 'good'}": ""} for n in range(50)}
    many_workspaces.add(repo, work)
    flags = ("--all", "--batch", "--jobs", str(jobs), "--test", f"echo >>{runs}; ! ls *.bad")
    done = world.records("pcc-merge", "land", *flags, cwd=repo, status=1 if bad else 0)
    assert {r["name"] for r in done if r["status"] != "landed"} == {f"w{n}" for n in broken}
    what = f"50 workspaces, {bad} bad, --jobs {jobs}"
    return Figure(what, runs.read_text().count("\n"), "test runs", simulated.runs, "as simulated")


def measure(scratch):
    for bad, jobs in ((0, 1), (2, 1), (5, 1), (15, 1), (2, 4)):
        yield real_runs(scratch, bad, jobs)
