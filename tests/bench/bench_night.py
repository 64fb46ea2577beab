"""What a plan costs beyond its agents: chains of tasks that land, and a loop that only waits."""

import json
import os
import time

from bench import pairs
from support import world
from task import driving

COUNT = int(os.environ.get("BENCH_TASKS", "200"))
CHAINS = 10
AGENT = 'read -r name; touch "$name"'


def measure(scratch):
    os.environ.update(SANDBOX_PROVIDER="native", PCC_NATIVE_ISOLATION="bubblewrap")
    yield _chains(scratch)
    yield from _waiting(scratch)


def _plan(*, chained):
    def entry(n):
        after = [f"t{n - CHAINS}"] if chained and n >= CHAINS else []
        return json.dumps({"name": f"t{n}", "prompt": f"t{n}\n", "after": after})

    return "\n".join(map(entry, range(COUNT))).encode()


def _chains(scratch):
    run = f"pcc-task run --max-concurrent {CHAINS} --command '{AGENT}' -"

    def timed(name, command):
        repo = world.make_repo(scratch / name, pairs.source_tree(100))
        seconds = pairs.timed(
            ["sh", "-c", command], stdin=_plan(chained=name == "chained"), cwd=repo
        )
        assert len(list(repo.glob("t[0-9]*"))) == COUNT
        return seconds

    chained = timed("chained", f"{run} --land --test true")
    piped = timed("piped", f"{run} | pcc-merge land --batch --test true -")
    what = f"{COUNT} tasks in {CHAINS} chains, with --land"
    detail = f"{chained:.1f} s / {piped:.1f} s"
    return pairs.Figure(what, chained / piped, "x piped into land --batch", 1.5, detail)


def _waiting(scratch):
    """One agent is silent, and all the other tasks wait for it."""
    repo = world.make_repo(scratch / "waiting", pairs.source_tree(100))
    plan = "- Wait (name: first)\n" + "- Later (after: first)\n" * (COUNT - 1)
    agent = "echo waiting; exec sleep 600"
    flags = ("--detach", "--land", "--test", "true", "--command", agent)
    world.run("pcc-task", "run", *flags, "-", stdin=plan, cwd=repo)
    try:
        driving.until_waiting("first")
        time.sleep(10)
        (runner,) = driving.runners()
        loop = [runner, *runner.children()]
        before, began = _cpu(loop), time.monotonic()
        time.sleep(15)
        share = (_cpu(loop) - before) / (time.monotonic() - began)
        megabytes = sum(process.memory_info().rss for process in loop) / 1e6
    finally:
        world.run("pcc-task", "kill", "--all", cwd=repo)
    yield pairs.Figure(f"a loop with {COUNT} tasks that waits", share * 100, "% of a core", 1)
    yield pairs.Figure("its memory", megabytes, "MB", 100)


def _cpu(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)
