"""Landing while things go wrong around it."""

from pcc_common.system import processes
from support import killing, world
from support.merging import (
    APP,
    greeting,
    land,
    pcc_merge,
    start_landing,
    state,
    statuses,
    subjects,
    workspace,
)
from support.world import commit, git, write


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
        assert statuses(pcc_merge(repo, *command[1:])) == [("one", "landed")]
        assert subjects(repo) == ["main 1", "one 1"]
        assert not path.exists(), step


def test_an_undo_that_was_killed_is_finished_by_the_next(repo, scratch):
    path = workspace(repo, "one", {"app.py": greeting("one")})
    before = state(repo), state(path)
    land(repo, "one")
    command = ["pcc-merge", "land", "--undo"]
    for step in killing.at_each_step(scratch, command, cwd=repo, calls=WRITES):
        land(repo, "--undo")
        assert (state(repo), state(path)) == before, step


def test_the_tests_of_a_killed_land_are_ended_by_the_next(repo, scratch):
    workspace(repo, "one", {"one.txt": ""})
    pid = scratch / "pid"
    with start_landing(repo, "--test", f"echo $$ >{pid}; exec sleep 600", "one") as landing:
        world.eventually(lambda: pid.exists() and pid.read_text())
        landing.kill()
    assert subjects(repo) == []
    land(repo, "one")
    world.eventually(lambda: processes.identify(int(pid.read_text())) is None)


def test_commit_never_takes_conflict_markers(repo):
    path = workspace(repo, "one")
    write(path, {"app.py": greeting("stashed")})
    git(path, "stash", "-q")
    commit(path, {"app.py": greeting("one")})
    world.run("git", "stash", "pop", cwd=path, status=1)
    before = state(path)
    assert "unmerged files" in land(repo, "one", "--commit", "Rest", status=1)[0]["reason"]
    assert (state(path), subjects(repo)) == (before, [])


def test_a_post_merge_hook_may_run_pcc(repo):
    workspace(repo, "one", {"one.txt": ""})
    other = workspace(repo, "other", {"other.txt": ""})
    hook = repo / ".git/hooks/post-merge"
    hook.write_text("#!/bin/sh\npcc-merge rebase other\n")
    hook.chmod(0o755)
    landing = start_landing(repo, "--no-test", "one")
    try:
        landing.communicate(timeout=60)
    finally:
        landing.kill()
    assert subjects(other) == ["one 1", "other 1"]


def test_tests_that_edit_the_code_are_pointed_out_and_a_dropped_landing_is_not_claimed(repo):
    workspace(repo, "one", {"one.txt": ""})
    said = world.run("pcc-merge", "land", "--test", "echo >>app.py", "one", cwd=repo).stderr
    assert "the tests changed app.py" in said
    assert (repo / "app.py").read_text() == APP
    git(repo, "reset", "-q", "--hard", "HEAD^")
    assert "pcc session restore one" in land(repo, "one", status=1)[0]["reason"]


def test_what_the_remote_has_squashed_does_not_land_again_nor_is_the_remote_copied(repo, scratch):
    git(scratch, "clone", "-q", repo, "remote")
    git(repo, "remote", "add", "origin", scratch / "remote")
    workspace(repo, "one", {"one.txt": "1"}, {"one.txt": "2"})
    two = workspace(repo, "two", {"two.txt": ""})
    commit(scratch / "remote", {"one.txt": "2"}, "squashed")
    git(repo, "fetch", "-q")
    [done] = land(repo, "one")
    assert (done["reason"], done["reclaimed"]) == ("origin/main had its work already.", True)
    assert subjects(repo) == []
    git(two, "rebase", "-q", "origin/main")
    commit(repo, {"local.txt": ""}, "local")
    assert "diverged" in land(repo, "two", status=1)[0]["reason"]
