"""Fifty tasks over a Nomad server and two clients, of which one is killed half-way."""

import os
import time
from collections import Counter

from bench import pairs
from support import fleet, nomad, world

COUNT, SLOTS = 50, 4


def measure(scratch):
    repo = world.make_repo(scratch / "repo", pairs.source_tree(100))
    with nomad.cluster(clients=2, slots=SLOTS, heartbeat=10) as cluster:
        os.environ.update(cluster.environment(), SANDBOX_PROVIDER="nomad")
        began, held = time.perf_counter(), range(COUNT // 2 - SLOTS, COUNT // 2 + SLOTS)
        outcome = fleet.run(cluster, repo, count=COUNT, at_once=len(held), held=held)
        seconds = time.perf_counter() - began
    fleet.check(outcome, repo, COUNT)
    ends = Counter(task["status"] for task in outcome.tasks)
    yield pairs.Figure(
        f"{COUNT} tasks, one client of two killed",
        ends["failed"] / len(outcome.doomed),
        "failed for each box lost",
        1,
        f"{ends['succeeded']} landed once, {ends['failed']} failed, in {seconds:.0f} s",
    )
