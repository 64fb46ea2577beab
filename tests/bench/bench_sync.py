"""pcc-sync beside `rsync -az`, over one transport, on 20,000 files and 150 MB."""

import itertools
import json
import os
import random
import shlex
import time

from bench.pairs import Figure, cost, ratio, timed
from support import sshd, world

# Like ssh it drops a host name and gives the rest to a shell. It costs next to nothing, so it
# hides none of either tool's own time.
TRANSPORT = """#!/bin/sh
echo >>"$HOME/calls"
shift
exec sh -c "$*"
"""


def make_tree(repo):
    """Text that packs about as well as source code does."""
    chance = random.Random(1)
    words = [chance.randbytes(chance.randint(1, 5)).hex() for _ in range(3000)]
    lines = [" ".join(chance.choices(words, k=7)) + "\n" for _ in range(50_000)]
    files = {
        f"src/part{n // 100}/file{n}.py": "".join(chance.choices(lines, k=chance.randint(5, 302)))
        for n in range(20_000)
    }
    world.make_repo(repo, files)


def measure(scratch):
    world.needs("zstd")
    world.git(scratch, "config", "--global", "gc.auto", "0")
    world.git(scratch, "config", "--global", "core.compression", "0")
    transport, calls, repo = scratch / "transport", scratch / "home/calls", scratch / "repo"
    transport.write_text(TRANSPORT)
    transport.chmod(0o755)
    make_tree(repo)
    shim = shlex.quote(str(transport))
    rsync = [world.needs("rsync"), "-az", "--exclude=.git"]
    numbers = itertools.count()

    def ours(dest, shell=shim):
        return ["pcc-sync", "push", repo, scratch / dest, "--via", f"{shell} host"]

    def theirs(dest, shell=shim):
        return [*rsync, "-e", shell, f"{repo}/", f"host:{scratch / dest}"]

    def first(command):
        # A new folder each time: ext4 is slow to reuse the inodes of one just removed.
        return timed(command(f"first/{next(numbers)}"))

    (scratch / "first").mkdir()
    yield ratio(
        "first push", lambda: first(ours), lambda: first(theirs), "x rsync", target=1, rounds=3
    )

    def edit():
        with open(repo / "src/part7/file707.py", "a") as file:
            file.write(f"# {next(numbers)}\n")

    def edited(command):
        edit()
        return timed(command)

    def after_edit(what, shell):
        mine, other = ours("ours", shell), theirs("theirs", shell)
        timed(mine)
        timed(other)
        time.sleep(1)
        return ratio(
            what, lambda: edited(mine), lambda: edited(other), "x rsync", target=1.5, rounds=11
        )

    yield after_edit("push after one edit", shim)
    edit()
    calls.unlink()
    sent = json.loads(world.run(*ours("ours")).stdout)["files"]
    yield Figure("files sent after one edit", sent, "files", 1)
    yield Figure("calls of the transport after one edit", len(calls.read_text()), "calls", 3)
    with sshd.machine(scratch / "ssh"):
        ssh = shlex.join(["ssh", "-F", str(scratch / "ssh/ssh_config")])
        yield after_edit("push after one edit, over loopback ssh", ssh)
    yield from memory(scratch, ["--via", f"{shim} host"])


def memory(scratch, via):
    """Half of it cannot be packed, and the other half packs to nothing."""
    (big := scratch / "big").mkdir()
    for name, block in (("random", os.urandom), ("zeros", bytes)):
        with open(big / name, "wb") as file:
            file.writelines(block(10**6) for _ in range(250))
    for verb, source, dest in (("push", "big", "big-far"), ("pull", "big-far", "big-back")):
        command = ["pcc-sync", verb, scratch / source, scratch / dest, *via]
        yield Figure(f"memory to {verb} 500 MB", cost(command).megabytes, "MB", 150)
