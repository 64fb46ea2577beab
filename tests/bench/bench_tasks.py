"""What a task costs beyond its agent, alone and twenty at a time."""

import itertools
import os

from bench import pairs
from support import world


def measure(scratch):
    os.environ.update(SANDBOX_PROVIDER="native", PCC_NATIVE_ISOLATION="bubblewrap")
    big = world.make_repo(scratch / "big", pairs.source_tree(5000))
    numbers = itertools.count()

    def nothing():
        return pairs.timed(["pcc-task", "run", "--prompt", "Rest", "--command", "true"], cwd=big)

    def worktree():
        name = f"plain-{next(numbers)}"
        add = ["git", "worktree", "add", "-q", "-b", name, scratch / name]
        seconds = pairs.floor() + pairs.timed(add, cwd=big)
        world.git(big, "worktree", "remove", scratch / name)
        return seconds

    what = "a task that does nothing, on 5,000 files"
    yield pairs.ratio(what, nothing, worktree, "x (floor + worktree add)", target=12, rounds=5)

    small = world.make_repo(scratch / "small", pairs.source_tree(100))

    def sleepers(count):
        argv = ["pcc-task", "run", "--max-concurrent", count, "--command", "sleep 20", "-"]
        return lambda: pairs.timed(argv, stdin=b"Sleep\n" * count, cwd=small)

    many, one = sleepers(20)(), sleepers(1)()
    yield pairs.Figure(
        "20 tasks that sleep 20 s", many / one, "x one", 2.5, f"{many:.1f} s / {one:.1f} s"
    )
