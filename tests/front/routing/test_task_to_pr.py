import os

from support import world
from support.forge import Forge


def test_a_task_ends_as_a_pull_request_that_status_shows(repo, scratch):
    world.needs("bwrap")
    os.environ["DOCKER_HOST"] = f"unix://{scratch}/no-engine"
    run = ("parallel-cc", "sandbox-run", "--pr", "--repo", repo, "--name", "notes")
    task = ("--provider", "native", "--no-network", "--prompt", "Hello", "--command", "cat >notes")
    assert "pcc task wait" in world.run(*run, *task, "--detach", status=2).stderr

    with Forge(repo) as forge:
        assert world.run(*run, *task, "--field", "number", cwd=scratch).stdout == "1\n"
        world.run("parallel-cc", "watch-merges", "--once")
    assert world.git(forge.remote, "show", forge.pulls[0]["headRefName"] + ":notes") == "Hello"
    row = world.run("parallel-cc", "status", "--table").stdout.splitlines()[3]
    assert row.split()[:3] == ["notes", "✓", "succeeded"]
    assert "#1 open" in row
