import sys

import pytest

from soak import invariants
from soak.invariants import Broken
from soak.stage import POISON, Stage
from support import world
from support.world import commit, git, write


def test_random_work_and_kills_from_three_processes_break_no_promise(scratch):
    env = {"PYTHONPATH": str(world.ROOT / "tests"), "TMPDIR": str(scratch)}
    report = world.run(sys.executable, "-m", "soak", 150, 1, env=env).stdout
    assert "steps (150)" in report
    assert "killed mid-step" in report


@pytest.fixture
def stage(scratch):
    stage = Stage(scratch)
    stage.build()
    return stage


def test_what_only_a_reflog_has_counts_as_lost(stage):
    stage.note("written", "<tracked 0.0>")
    tip = commit(stage.repo, {"top.txt": "<tracked 0.0>"})
    git(stage.repo, "reset", "--hard", "HEAD^")
    with pytest.raises(Broken, match="unreachable"):
        invariants.nothing_is_lost(stage)
    git(stage.repo, "update-ref", "refs/pcc/saved/one/1", tip)
    invariants.nothing_is_lost(stage)


def test_an_ignored_file_counts_in_the_trash_and_must_not_be_in_git(stage):
    stage.note("written", "<ignored 0.0>")
    write(stage.trash, {"w-1/1/files/a.env": "<ignored 0.0>"})
    invariants.nothing_is_lost(stage)
    commit(stage.repo, {"a.txt": "<ignored 0.0>"})
    with pytest.raises(Broken, match="went into git"):
        invariants.nothing_is_lost(stage)


def test_the_target_may_not_even_pass_through_a_bad_commit(stage):
    git(stage.repo, "switch", "-c", "work")
    bad = commit(stage.repo, {POISON: ""})
    for tip in (bad, f"{bad}^"):
        git(stage.repo, "branch", "-f", "main", tip)
    with pytest.raises(Broken, match="never passed"):
        invariants.the_target_passed(stage)
    stage.note("passed", bad)
    with pytest.raises(Broken, match="fails the tests"):
        invariants.the_target_passed(stage)
