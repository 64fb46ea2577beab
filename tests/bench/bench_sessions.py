"""Launching, listing and the heartbeat, in a repository of 5,000 files."""

import os
import shutil
import subprocess
import time

import psutil

from bench.pairs import Figure, floor, ratio, source_tree, timed
from support import world

AGENT = '#!/bin/sh\necho "$PARALLEL_CC_SESSION_ID"\n[ -z "$WAIT" ] || read -r _\nexit 0\n'


def launched(**env):
    """A launch whose agent has started and waits, and the seconds that this took."""
    start = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    launch = subprocess.Popen(["claude-parallel"], env={**os.environ, "WAIT": "1", **env}, **pipes)
    assert launch.stdout.readline().strip()
    return launch, time.perf_counter() - start


def second_session(**env):
    launch, seconds = launched(**env)
    launch.communicate()
    return seconds


def with_a_spare():
    seconds = second_session(PCC_WORKTREE_SPARES="1")
    world.run("pcc-session", "spares", env={"PCC_WORKTREE_SPARES": "1"})
    time.sleep(1)  # A spare is rarely taken in the second in which it was made.
    return seconds


def floor_and_worktree_add():
    seconds = floor() + timed(["git", "worktree", "add", "--detach", "../yardstick"])
    world.git(".", "worktree", "remove", "../yardstick")
    return seconds


def measure(scratch):
    repo = world.make_repo(scratch / "repo", source_tree(5000))
    os.chdir(repo)
    world.write(scratch, {"bin/claude": AGENT})
    (scratch / "bin/claude").chmod(0o755)
    yield ratio("first launch, start to exit", lambda: timed(["claude-parallel"]), target=2.5)

    first, _ = launched()
    unit = "x (floor + worktree add)"
    yield ratio(
        "second session, until its agent starts",
        second_session,
        floor_and_worktree_add,
        unit,
        target=1.3,
        rounds=7,
    )
    yield ratio("the same with a spare", with_a_spare, target=2.5, rounds=7)
    waiting, _ = launched()
    resident = psutil.Process(waiting.pid).memory_info().rss / 1e6
    yield Figure("the wrapper while it waits", resident, "MB", 40)

    agents = world.Agents()
    session = [agents.start(repo, f"agent{n}", "--here") for n in range(8)][-1]
    yield ratio("list, with 10 sessions", lambda: timed(["pcc-session", "list"]), target=1.6)
    env = {**os.environ, "PARALLEL_CC_SESSION_ID": session["id"]}
    hook, payload = [world.ROOT / "hooks/pcc-hook", "beat"], b'{"hook_event_name": "PostToolUse"}'
    nothing = [shutil.which("sh"), "-c", ":"]
    yield ratio(
        "the hook after a tool call",
        lambda: timed(hook, stdin=payload, env=env),
        lambda: timed(nothing),
        "x sh -c :",
        target=5,
        rounds=101,
    )
    agents.kill_all()
    for launch in (first, waiting):
        launch.communicate()
