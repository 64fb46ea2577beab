"""A plan of fifty tasks with --land, each made and tested in boxes of a Nomad cluster."""

import os

from bench import pairs
from support import nomad, world

COUNT = int(os.environ.get("BENCH_TASKS", "50"))
CHAINS = 5


def measure(scratch):
    repo = world.make_repo(scratch / "repo", pairs.source_tree(100))
    after = [f"; after: t{n - CHAINS}" * (n >= CHAINS) for n in range(COUNT)]
    plan = "".join(f"- echo {n} >> task-{n} (name: t{n}{after[n]})\n" for n in range(COUNT))
    flags = ("--land", "--test", "test -d src", "--command", "sh", "--max-concurrent", CHAINS)
    with nomad.cluster(clients=2, slots=4) as cluster:
        os.environ.update(cluster.environment(), SANDBOX_PROVIDER="nomad")
        seconds = pairs.timed(["pcc-task", "run", *flags, "-"], stdin=plan.encode(), cwd=repo)
    assert {landing["box"] for landing in world.records("pcc-merge", "landings", cwd=repo)} == {
        "nomad"
    }
    once = sum((repo / f"task-{n}").read_text() == f"{n}\n" for n in range(COUNT))
    what = f"{COUNT} tasks with --land on Nomad"
    yield pairs.Figure(what, once, "landed once", COUNT, f"in {seconds:.0f} s", is_least=True)
