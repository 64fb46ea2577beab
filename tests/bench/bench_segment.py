"""The segment for prompts, which runs before each of them, with few sessions and with many."""

import os

from bench.pairs import ratio, timed
from pcc_common import places
from support import world


def measure(scratch):
    repo, agents = world.make_repo(scratch / "segment"), world.Agents()
    segment, paths = places.shipped("shell", "pcc-segment"), []
    try:
        for count in (5, 50):
            for number in range(len(paths), count):
                paths.append(agents.start(repo, f"agent-{number}", "--worktree")["path"])
                if number < 3:
                    world.commit(paths[-1], {"README.md": f"{number}\n"})
                    world.run("pcc-session", "activity", "needs_you", cwd=paths[-1])
            world.run("pcc-merge", "radar", cwd=repo, status=1)
            for where, folder in (("a workspace", paths[0]), ("the main checkout", repo)):
                os.chdir(folder)
                assert "need you | conflicts" in world.run(segment).stdout
                yield ratio(
                    f"segment in {where}, {count} sessions",
                    lambda: timed([segment]),
                    lambda: timed(["/bin/sh", "-c", ":"]),
                    "x sh -c :",
                    target=5,
                    rounds=201,
                )
    finally:
        os.chdir(scratch)
        agents.kill_all()
