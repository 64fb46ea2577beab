"""Landing while things go wrong around it."""

import pytest

from pcc_common import processes
from support import killing, world
from support.merging import (
    APP,
    greeting,
    land,
    start_landing,
    state,
    statuses,
    subjects,
    workspace,
)
from support.world import commit, git, write


@pytest.fixture
def repo(scratch):
    repo = world.make_repo(scratch / "it's my repo")
    commit(repo, {"app.py": APP, ".gitignore": "*.db\n__pycache__\n"})
    return repo


def test_a_target_that_moves_during_the_tests_is_tested_again(repo, scratch):
    workspace(repo, "one", {"one.txt": ""})
    meddle = 'git -C "$REPO" commit -q --allow-empty -m meanwhile'
    test = f"git rev-parse HEAD >>{scratch}/tested; git log | grep -q meanwhile || {meddle}"
    [done] = land(repo, "--test", test, "one", env={"REPO": str(repo)})
    assert subjects(repo) == ["meanwhile", "one 1"]
    assert (scratch / "tested").read_text().split()[1:] == [done["commit"]]


def test_tests_that_hang_fail_and_what_a_person_left_in_the_scratch_is_saved(repo):
    path = workspace(repo, "one", {"one.txt": ""})
    [done] = land(repo, "--test", "sleep 600", "one", status=1, env={"PCC_LAND_TIMEOUT": "0.2"})
    assert "took longer" in done["reason"]
    write(path.with_name("pcc-land"), {"fix.txt": "a fix\n"})
    land(repo, "--test", "test ! -e fix.txt", "one")
    saved = git(repo, "for-each-ref", "--format=%(refname)", "refs/pcc/saved/pcc-land")
    assert git(repo, "show", f"{saved}:fix.txt") == "a fix"


def test_two_lands_at_once_take_turns(repo):
    for name in ("one", "two", "three"):
        workspace(repo, name, {f"{name}.flag": ""})
    test = ("--test", "! ls one.flag two.flag")
    landings = [
        start_landing(repo, *test, *names) for names in (["three", "one"], ["two", "three"])
    ]
    done = [r for landing in landings for r in world.checked_records(landing.communicate()[0])]
    assert sorted(record["status"] for record in done) == ["landed"] * 3 + ["tests_failed"]
    assert sorted(subjects(repo)) in (["one 1", "three 1"], ["three 1", "two 1"])
    assert git(repo, "status", "--porcelain") == ""


WRITES = '*" merge -q "* | *" checkout "* | *" update-ref "* | " "*" read-tree -m "*'


def test_after_kill_9_at_any_step_the_target_is_whole_and_the_next_land_finishes(repo, scratch):
    path = workspace(repo, "one", {"app.py": greeting("one")})
    commit(repo, {"main.txt": ""}, "main 1")
    command = ["pcc-merge", "land", "--test", "test -e main.txt", "one"]
    for step in killing.at_each_step(scratch, command, cwd=repo, calls=WRITES):
        assert subjects(repo) in (["main 1"], ["main 1", "one 1"]), step
        assert git(repo, "status", "--porcelain") == ""
        assert statuses(world.records(*command, cwd=repo)) == [("one", "landed")]
        assert subjects(repo) == ["main 1", "one 1"]
        assert not path.exists(), step


def test_an_undo_that_was_killed_is_finished_by_the_next(repo, scratch):
    path = workspace(repo, "one", {"app.py": greeting("one")})
    before = state(repo), state(path)
    land(repo, "one")
    command = ["pcc-merge", "land", "--undo"]
    for step in killing.at_each_step(scratch, command, cwd=repo, calls=WRITES):
        world.run(*command, cwd=repo)
        assert (state(repo), state(path)) == before, step


def test_the_tests_of_a_killed_land_are_ended_by_the_next(repo, scratch):
    workspace(repo, "one", {"one.txt": ""})
    pid = scratch / "pid"
    with start_landing(repo, "--test", f"echo $$ >{pid}; exec sleep 600", "one") as landing:
        world.eventually(lambda: pid.exists() and pid.read_text())
        world.eventually(lambda: list(scratch.glob("pcc/logs/land/*/runner")))
        landing.kill()
    assert subjects(repo) == []
    land(repo, "one")
    world.eventually(lambda: processes.identify(int(pid.read_text())) is None)
