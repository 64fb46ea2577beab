import os
import sqlite3
from contextlib import closing

import pytest

from support import world
from task import driving


@pytest.fixture
def boxes(scratch):
    """Real native boxes, and nothing left running afterwards."""
    world.needs("bwrap")
    os.environ.update(SANDBOX_PROVIDER="native", PCC_NATIVE_ISOLATION="bubblewrap")
    os.environ["DOCKER_HOST"] = f"unix://{scratch}/no-docker"
    yield
    for runner in driving.runners():
        runner.kill()
    if (scratch / "pcc/boxes").is_dir() and any((scratch / "pcc/boxes").iterdir()):
        with closing(sqlite3.connect(scratch / "pcc/state.db")) as db:
            left = [box for (box,) in db.execute("SELECT id FROM boxes")]
        world.run("pcc-sandbox", "kill", *left, cwd="/")
