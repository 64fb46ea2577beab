"""kill -9 of a repair's runner. PCC_TEST_STRIDE=1 tries every moment, which takes many minutes."""

import itertools
import json
import os
import sys
from contextlib import closing
from pathlib import Path

import pytest

from pcc_common.state import store, workspaces
from pcc_task.repair_requests import restoring
from pcc_task.repairing import queueing, repairs
from support import world
from task import driving
from task.repairing import shop

STRIDE = int(os.environ.get("PCC_TEST_STRIDE", "0"))
KILLER = Path(__file__).with_name("killed_runner.py")


@pytest.mark.parametrize(
    ("how", "stride"), [("workspace", 61), pytest.param("box", 97, marks=pytest.mark.heavy)]
)
def test_a_repair_that_is_killed_loses_nothing_and_is_finished_once(request, repo, how, stride):
    world.commit(repo, shop.FILES)
    if how == "box":
        request.getfixturevalue("boxes")
        path = Path(driving.run(shop.writing(shop.SERVED), "--name", "service")[0]["path"])
    else:
        path = shop.workspace("service", {"shop.py": shop.SERVED})
    world.commit(repo, {"shop.py": shop.TAXED, "tax.txt": "Twice.\n"})
    landing, before = json.loads(shop.land("service")), shop.state_of(path)
    wishes, stride = queueing.Wishes(command=shop.writing(shop.BOTH)), STRIDE or stride
    env = {"PYTHONPATH": str(world.ROOT / "tests")}
    stages = set()

    with closing(store.connect()) as db:
        for count, moment in enumerate(itertools.count(stride, stride), 1):
            workspace = workspaces.by_id(db, landing["workspace_id"])
            task = queueing.submit(db, workspace, landing, wishes)
            killing = (sys.executable, KILLER, moment, ("command", "group")[count % 2], task.batch)
            if not world.run(*killing, env=env, status=None).returncode:
                break
            stages.add(driving.rows()[-1].stage)
            assert world.git(repo, "show", "service:shop.py") + "\n" in (shop.SERVED, shop.BOTH)
            if shop.state_of(path) != before and not repairs.of_task(db, task.id).ended_at:
                assert "being repaired" in driving.hold("service")

            world.run("pcc-task", "wait", task.id)
            assert [r.status for r in repairs.of_workspace(db, workspace.id)] == [
                "repaired"
            ] * count
            assert world.git(path, "status", "-sb") == "## service", moment
            assert world.git(path, "log", "--format=%p", "main..") == world.git(
                repo, "rev-parse", "--short", "main"
            )
            assert ((path / "shop.py").read_text(), driving.hold("service")) == (shop.BOTH, None)
            restoring.restore(db, workspaces.by_id(db, workspace.id))
            assert shop.state_of(path) == before
    assert len(stages) > 1, "it was hardly ever killed"
