import os
import subprocess
import sys

import pytest

from soak import invariants, kills, target_history
from soak.invariants import Broken
from soak.stage import BUILT, POISON, SERVER, Stage
from support import world
from support.world import commit, git, write


def test_random_work_and_kills_from_three_processes_break_no_promise(scratch):
    env = {"PYTHONPATH": str(world.ROOT / "tests"), "TMPDIR": str(scratch)}
    report = world.run(sys.executable, "-m", "soak", 100, 1, "--plans", 0, env=env).stdout
    assert "steps (100)" in report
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


def land(stage, files):
    """Move the target as a landing does, to a commit that has passed where it was tested."""
    git(stage.repo, "switch", "--detach", "main")
    stage.note("passed", tip := commit(stage.repo, files))
    git(stage.repo, "branch", "-f", "main", tip)


def test_the_target_may_not_even_pass_through_a_commit_that_was_not_tested(stage):
    git(stage.repo, "switch", "-c", "work")
    tip = commit(stage.repo, {"new": ""})
    for place in (tip, f"{tip}^"):
        git(stage.repo, "branch", "-f", "main", place)
    with pytest.raises(Broken, match="never passed"):
        target_history.check(stage)


def test_a_tip_that_passes_only_beside_an_old_build_is_caught(stage):
    land(stage, {POISON: "", BUILT: ""})
    world.run("sh", "suite.sh", cwd=stage.repo)
    with pytest.raises(Broken, match="fails the tests in a fresh clone"):
        target_history.check(stage)


def test_a_landed_line_may_go_only_on_purpose_and_may_not_come_twice(stage):
    land(stage, {"top.txt": "<tracked 0.0>\n<tracked 0.1>\n"})
    land(stage, {"top.txt": "<tracked 0.1>\n"})
    with pytest.raises(Broken, match=r"vanished.*<tracked 0\.0>"):
        target_history.check(stage)
    stage.note("dropped", "<tracked 0.0>")
    target_history.check(stage)
    land(stage, {"top.txt": "<tracked 0.1>\n" * 2})
    with pytest.raises(Broken, match="landed twice"):
        target_history.check(stage)


def test_a_server_that_outlives_its_tests_is_caught(stage):
    with subprocess.Popen(SERVER) as server:
        try:
            stage.note("servers", server.pid)
            world.eventually(lambda: invariants.running_servers(stage, "servers"))
            with pytest.raises(Broken, match="still run"):
                invariants.servers_have_ended(stage, "servers")
        finally:
            server.kill()
    invariants.servers_have_ended(stage, "servers")


def test_two_holders_of_one_thing_are_caught(stage):
    invariants.hold(stage, "the checkout", "one")
    with pytest.raises(Broken, match="both have"):
        invariants.hold(stage, "the checkout", "two")
    claims = [{"mode": "exclusive", "holder": path, "path": path} for path in ("src/", "**/a.txt")]
    with pytest.raises(Broken, match="overlap"):
        invariants.listed_claims_are_apart(claims)
    with pytest.raises(Broken, match="share a checkout"):
        invariants.listed_sessions_are_apart([{"path": "/repo", "alive": True}] * 2)


def test_no_kill_reaches_what_the_soak_did_not_start(monkeypatch):
    sent = []
    for name in ("kill", "killpg"):  # A guard that is broken must not hit anything.
        monkeypatch.setattr(os, name, lambda *args: sent.append(args))
    for pid, group in ((0, False), (-1, False), (1, False), (1, True), (os.getpgrp(), True)):
        with pytest.raises(ValueError, match=r"many processes|own group"):
            kills.kill(pid, group=group)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        kills.kill(child.pid)
    kills.kill(child.pid)
    assert sent == [(child.pid, 9)]
    monkeypatch.setattr(os, "getpgrp", lambda: child.pid)
    with pytest.raises(ValueError, match="shares its group"):
        kills.OwnGroup()
