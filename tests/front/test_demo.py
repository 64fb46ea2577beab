import os
from pathlib import Path

import pytest

from support import world


@pytest.mark.heavy
def test_the_demo_plays_to_its_end_and_leaves_nothing(repo, scratch):
    (scratch / "tmp").mkdir()
    world.commit(repo, {".parallel-cc.json": '{"worktree": {"always": true}}'})
    head = world.git(repo, "rev-parse", "HEAD")
    done = world.run(
        world.ROOT / "docs/examples/demo/tour", repo, env={"TMPDIR": str(scratch / "tmp")}
    )
    scenes = dict(scene.split("\n", 1) for scene in done.stdout.split("\n== ")[1:])

    assert "4 sessions" in scenes["Four agents, one repository"]
    assert "An idea that exists nowhere else." in scenes["No work is lost"]
    assert "auth" in scenes["A warning before the write"].partition("  > ")[2].partition("$")[0]
    assert "search" in scenes["The radar"].partition("  > ")[2].partition("$")[0]
    assert "def login" in scenes["Landing"]
    assert "def search" in scenes["Landing"]
    repair = scenes["A failed landing is repaired"]
    assert "leaves nothing of the workspace's own change" in repair
    assert "sale: landed on main" in repair
    assert "+    return (cost - 1) * 1.2" in repair
    assert "repaired" in scenes["The result"].lower()
    if "Skipped" in scenes["An unattended task"]:
        world.missing("a native box")
    assert "landed" in scenes["An unattended task"]

    assert world.git(repo, "for-each-ref", "--format=%(objectname)") == head
    assert os.listdir(scratch / "tmp") == []
    assert os.listdir(Path.home()) == [".gitconfig"]
    assert not (scratch / "pcc").exists()
