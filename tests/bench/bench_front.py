"""What `pcc` adds to a tool's own time, and `status` with 50 workspaces of 5,000 files."""

import os
import statistics

from bench import seeds
from bench.pairs import Figure, floor, ratio, scratch_folder, timed
from support import world

WORKSPACES = int(os.environ.get("BENCH_WORKSPACES", "50"))


def added(what, short, long):
    rounds = [(timed(short) - timed(long)) / floor() for _ in range(22)][1:]
    return Figure(f"{what}, beyond the tool's own time", statistics.median(rounds), "floors", 0.3)


def measure(scratch):
    with scratch_folder(in_memory=True) as folder:
        os.environ["PCC_HOME"] = str(folder / "pcc")
        yield from figures(seeds.Site(folder, 1))
        os.chdir(scratch)


def figures(site):
    os.chdir(site.repo)
    world.run("pcc", "install", "--alias")  # Then each call also checks the installed copy.
    world.run("pcc-session", "create", "auth")
    yield added("pcc diff", ["pcc", "diff", "auth"], ["pcc-session", "diff", "auth"])
    yield added("pcc claim list", ["pcc", "claim", "list"], ["pcc-claim", "list"])

    world.run("pcc-session", "discard", "auth")
    seeds.add_files(site, 5000)
    seeds.add_workspaces(site, WORKSPACES)
    paths = world.run("pcc-session", "workspaces", "--quick", "--field", "path").stdout.split()
    world.run("pcc-merge", "radar", status=1)
    yield ratio(
        f"status, {len(paths)} workspaces",
        lambda: timed(["pcc", "status", "--table"]),
        lambda: sum(timed(["git", "-C", path, "status", "--porcelain"]) for path in paths),
        "x their git status",
        target=1.5,
        rounds=5,
    )
