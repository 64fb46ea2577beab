"""Tasks over a Nomad cluster, piped into `land`, with a client killed while they work."""

import json
import os
import subprocess
from collections import Counter
from typing import NamedTuple

from support import world

# The agent's prompt is its number. Those that are held wait until they are let go.
_AGENT = """
    n=$(tr -cd 0-9); echo "$n" >>"task-$n.txt"
    if [ "$n" -ge {held} ] && [ "$n" -lt {free} ]; then
      touch ~/waiting
      until [ -e ~/go ]; do sleep 0.3; done
    fi
"""


class Outcome(NamedTuple):
    tasks: list
    landings: list
    doomed: set
    """The boxes that were on the client when it was killed."""
    nodes: set


def run(cluster, repo, *, count, at_once, held):
    """The tasks numbered in HELD fill both clients, and wait there until one is killed."""
    agent = _AGENT.format(held=held.start, free=held.stop)
    argv = ["pcc-task", "run", "--max-concurrent", str(at_once), "--command", agent]
    argv += [f"--task=Task {n}" for n in range(count)]
    env = os.environ | {"PCC_NOMAD_LOST_AFTER": "1"}
    with open(repo.parent / "said", "w") as said:
        options = {"cwd": repo, "env": env, "stdout": subprocess.PIPE, "stderr": said}
        tasks = subprocess.Popen(argv, **options)
        land = subprocess.Popen(
            ["pcc-merge", "land", "--no-test", "-"], stdin=tasks.stdout, **options
        )
    tasks.stdout.close()
    try:
        homes = world.eventually(lambda: _waiting(cluster, len(held)), 1200)
        nodes = cluster.nodes_of_boxes()
        victim = Counter(nodes.values()).most_common()[0][0]
        cluster.clients[victim].kill()
        for home in homes:
            (home / "go").touch()
        landings = world.checked_records(land.communicate(timeout=1200)[0].decode())
        tasks.wait(60)
    finally:
        tasks.kill()
        land.kill()
    listed = world.run("pcc-task", "list", cwd=repo).stdout.splitlines()
    doomed = {box for box, node in nodes.items() if node == victim}
    return Outcome(list(map(json.loads, listed)), landings, doomed, set(nodes.values()))


def _waiting(cluster, count):
    marks = "data/alloc/*/box/local/*/home/waiting"
    homes = [m.parent for host in cluster.clients.values() for m in host.folder.glob(marks)]
    return homes if len(homes) == count else None


def check(outcome, repo, count):
    """Each task failed with its client, or landed once."""
    assert len(outcome.nodes) == 2 and len(outcome.tasks) == count
    failed = [task for task in outcome.tasks if task["status"] == "failed"]
    assert {task["box"] for task in failed} == outcome.doomed != set()
    succeeded = [task["name"] for task in outcome.tasks if task["status"] == "succeeded"]
    assert len(failed) + len(succeeded) == count
    landed = [landing["name"] for landing in outcome.landings if landing["status"] == "landed"]
    assert sorted(landed) == sorted(succeeded)
    files = list(repo.glob("task-*.txt"))
    assert len(files) == len(landed)
    assert all(file.read_text() == file.stem.removeprefix("task-") + "\n" for file in files)
