"""The hooks that an agent pays for on every call of a tool."""

import itertools
import json
import os
import sys

from bench import pairs
from support import world

HOOK = world.ROOT / "hooks/pcc-hook"
BARE = [sys.executable, "-c", "import json, sqlite3"]


def measure(scratch):
    repo, agents = world.make_repo(scratch / "repo"), world.Agents()
    try:
        holders = [agents.start(repo, f"holder{n}") for n in range(10)]
        for n, holder in enumerate(holders):
            files = [f"src/part{k // 100}/file{k}.py" for k in range(n, 10_000, 10)]
            # Half have no folder to be indexed by, so every edit must be tried against them.
            globs = [f"**/gen{k}/**" if k % 2 else f"src/**/*.x{k}" for k in range(n, 100, 10)]
            listing = "\n".join(files + globs)
            world.run("pcc-claim", "add", "-", stdin=listing, cwd=holder["path"])
        world.run("pcc-claim", "add", "--mode", "exclusive", "db/", cwd=repo)
        me = agents.start(repo, "me")
        env = {**os.environ, "PARALLEL_CC_SESSION_ID": me["id"]}
        numbers = itertools.count()

        def hook(name, path):
            payload = {"cwd": me["path"], "tool_input": {"file_path": f"{me['path']}/{path}"}}
            return pairs.timed([HOOK, name], stdin=json.dumps(payload).encode(), env=env)

        def figure(what, run):
            unit = "x import json, sqlite3"
            return pairs.ratio(what, run, lambda: pairs.timed(BARE), unit, target=1.6, rounds=41)

        yield figure("edit hook, a new file", lambda: hook("edit", f"src/new{next(numbers)}.py"))
        yield figure(
            "edit hook, with a warning",
            lambda: hook("edit", f"src/part0/file{next(numbers) % 100}.py"),
        )
        yield figure("edit hook, denied", lambda: hook("edit", "db/1.sql"))
    finally:
        agents.kill_all()
