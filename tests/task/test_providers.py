"""The same task on the other providers."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from support import boxes, podman, world
from task import driving

AGENT = 'cat > heard.txt; git add -A; git commit -qm Heard; printf "\\0\\377" > blob; echo "$TOKEN"'


@pytest.mark.parametrize("kind", ["srt", "docker", "e2b"])
def test_a_task_makes_the_round_trip(repo, scratch, kind):
    offline = ["--no-network"] if kind == "docker" else []
    with ExitStack() as stack:
        if kind == "docker":
            variables = stack.enter_context(podman.engine(programs=["git"]))
            stack.enter_context(boxes.using({"SANDBOX_PROVIDER": kind, **variables}))
        else:
            stack.enter_context(boxes.provider(kind, scratch))
        task, said = driving.run(AGENT, "--secret", "TOKEN", *offline, env={"TOKEN": "dummy-token"})

    assert world.git(repo, "diff", "--name-only", "main", task["commit"]) == "blob\nheard.txt"
    assert Path(task["path"], "blob").read_bytes() == b"\0\377"
    assert task["summary"] == "***"
    if kind == "e2b" and not boxes.REAL_E2B_KEY:
        assert said.index("$0.10 an hour") < said.index("Sending")
        assert "so the timeout is 54m" in said
        assert task["box_cost_usd"] > 0
