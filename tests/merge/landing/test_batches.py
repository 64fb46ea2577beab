"""Batches, jobs, retries and a failing target, with real test runs."""

import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from support import killing, many_workspaces, world
from support.merging import greeting, land, notices, pcc_merge, start_landing, statuses, subjects
from support.world import commit, git


@pytest.fixture
def suite(scratch):
    """A test command that fails for a *.bad file or a pair, and notes each commit's verdict."""

    class Suite:
        def command(self, first="true"):
            check = "! ls *.bad && ! ls left right"
            return (
                f'{first}; {check}; s=$?; echo "$(git rev-parse HEAD) $s" >>{scratch}/runs; exit $s'
            )

        def runs(self):
            return [line.split() for line in (scratch / "runs").read_text().splitlines()]

        def passed(self):
            return {tested for tested, status in self.runs() if status == "0"}

    return Suite()


def add(repo, *names):
    """Each workspace adds a file of its own name."""
    return many_workspaces.add(repo, {name: {name: name} for name in names})


def moves(repo):
    """The commits at which main has been since it was set up."""
    return set(git(repo, "reflog", "--format=%H", "main").split()[:-2])


def test_a_batch_lands_the_same_as_one_by_one_and_moves_only_to_what_passed(repo, suite):
    work = {name: {name: ""} for name in ("a", "left", "b.bad", "c", "right", "d", "e")}
    work["b.bad"]["app.py"] = greeting("bad")
    # The first conflicts only with work that never lands, the second with the first.
    work |= {"f": {"app.py": greeting("f")}, "g": {"app.py": greeting("g")}, "h": {"h": ""}}
    many_workspaces.add(repo, work)
    failed = {"b.bad": "tests_failed", "right": "tests_failed", "g": "conflict"}
    expected = dict.fromkeys(work, "landed") | failed

    done = land(repo, "--all", "--batch", "--test", suite.command(), status=1)

    assert dict(statuses(done)) == expected
    assert subjects(repo) == [name for name in work if name not in failed]
    assert moves(repo) <= suite.passed()
    landed = [record for record in done if record["commit"]]
    assert [git(repo, "log", "-1", "--format=%s", r["commit"]) for r in landed] == subjects(repo)
    assert all(record["reclaimed"] for record in landed)
    assert {record["name"] for record in pcc_merge(repo, "landings", "--standing")} == set(failed)


def test_a_green_batch_is_one_run_and_undo_takes_back_one_workspace(repo, suite):
    paths = add(repo, "a", "b", "c")
    many_workspaces.add(repo, {"clash": {"a": "other"}})
    command = ("--all", "--batch", "--test", suite.command())
    assert len(land(repo, *command, "--dry-run", status=1)) == 4
    assert (subjects(repo), len(suite.runs())) == ([], 1)
    land(repo, *command, status=1)
    assert (subjects(repo), len(suite.runs()), len(moves(repo))) == (["a", "b", "c"], 2, 1)

    assert "not tested by itself" in land(repo, "--undo")[0]["reason"]
    assert (subjects(repo), paths["c"].exists(), paths["b"].exists()) == (["a", "b"], True, False)
    land(repo, "--undo")
    assert (land(repo, "--undo")[0]["reason"], subjects(repo)) == (None, [])


def test_what_arrives_during_a_run_is_shown_as_waiting_and_joins_the_next(repo, scratch, suite):
    add(repo, "a", "b", "c")
    test = suite.command(f"until test -e {scratch}/go; do sleep 0.05; done")

    def queue():
        return [
            (record["name"], record["state"]) for record in pcc_merge(repo, "landings", "--now")
        ]

    with start_landing(repo, "--batch", "--test", test, "-", stdin=subprocess.PIPE) as landing:
        try:
            print("a", file=landing.stdin, flush=True)
            world.eventually(lambda: queue() == [("a", "testing")])
            print("b\nc", file=landing.stdin, flush=True)
            world.eventually(lambda: queue()[1:] == [("b", "waiting"), ("c", "waiting")])
        finally:
            (scratch / "go").touch()
        assert [json.loads(landing.stdout.readline())["name"] for _ in "abc"] == list("abc")
        assert queue() == []
        landing.terminate()
        assert landing.wait() == 130
    assert len(suite.runs()) == 2


def test_jobs_run_at_once_each_in_its_own_checkout(repo, scratch, suite):
    add(repo, "a", "b.bad", "c")
    seen = scratch / "seen"
    meet = f'pwd >>{seen}; until [ "$(wc -l <{seen})" -ge 3 ]; do sleep 0.05; done'
    done = land(repo, "--all", "--jobs", "3", "--test", suite.command(meet), status=1)
    assert statuses(done) == [("a", "landed"), ("b.bad", "tests_failed"), ("c", "landed")]
    assert len(set(seen.read_text().splitlines()[:3])) == 3
    assert moves(repo) <= suite.passed()


def test_a_retry_lands_flaky_work_and_says_so(repo, scratch, suite):
    add(repo, "a", "b.bad")
    test = suite.command(f"test -e {scratch}/flaked || {{ touch {scratch}/flaked; exit 1; }}")
    said = world.run(
        *("pcc-merge", "land", "--all", "--test", test),
        cwd=repo,
        status=1,
        env={"PCC_LAND_RETRIES": "1"},
    )
    done = world.checked_records(said.stdout)
    assert [(r["status"], r["flaky"]) for r in done] == [("landed", True), ("tests_failed", False)]
    assert [status for _, status in suite.runs()] == ["0", "0", "1", "1"]
    assert said.stderr.count("--batch") == 1


def test_a_failing_target_is_said_once_blames_nobody_and_can_be_mended(repo, suite):
    commit(repo, {"main.bad": ""}, "broken")
    broken = git(repo, "rev-parse", "HEAD")
    paths = add(repo, "a", "b", "mend", "z.bad")
    git(paths["mend"], "rm", "-q", "main.bad")
    commit(paths["mend"], {}, "mended")
    test = ("--test", suite.command())

    said = world.run("pcc-merge", "land", *test, "a", "b", cwd=repo, status=1)

    assert [record["target_failing"] for record in world.checked_records(said.stdout)] == [True] * 2
    assert said.stderr.count("main fails by itself") == 1
    assert [record["commit"] for record in pcc_merge(repo, "landings", "--now")] == [broken]
    assert not any(event["to"] for event in notices(repo, "landing_failed"))

    done = land(repo, *test, "--all", "--batch", status=1)

    assert statuses(done)[:3] == [("mend", "landed"), ("a", "landed"), ("b", "landed")]
    assert (done[3]["status"], done[3]["target_failing"]) == ("tests_failed", False)
    assert [tested for tested, _ in suite.runs()].count(broken) == 1
    assert len(notices(repo, "target_failing")) == 1
    assert pcc_merge(repo, "landings", "--now") == []


def test_a_target_that_failed_is_tested_again_once_set_up_has_changed(repo):
    add(repo, "z.bad")
    test = ("--test", "test -e installed && ! test -e z.bad", "z.bad")
    for set_up, is_red in (("true", True), ("touch installed", False)):
        [done] = land(repo, *test, status=1, env={"PCC_WORKTREE_POST_CREATE": set_up})
        assert done["target_failing"] == is_red


def test_a_target_whose_set_up_failed_for_a_while_does_not_stay_red(repo, scratch):
    add(repo, "z.bad")
    test, online = ("--test", "! test -e z.bad", "z.bad"), scratch / "online"
    env = {"PCC_WORKTREE_POST_CREATE": f"test -e {online}"}
    [done] = land(repo, *test, status=1, env=env)
    assert done["target_failing"] and "land again" in done["reason"]
    online.touch()
    [done] = land(repo, *test, status=1, env=env)
    assert not done["target_failing"]
    assert pcc_merge(repo, "landings", "--now") == []


def test_a_batch_is_tested_again_if_the_target_moves_or_a_member_goes(repo, scratch, suite):
    add(repo, "a", "b", "c")
    move = 'git -C "$REPO" commit -q --allow-empty -m meanwhile'
    discard = 'test ! -e b || pcc-session -C "$REPO" discard b'
    test = suite.command(f"if git log | grep -q meanwhile; then {discard}; else {move}; fi")
    done = land(repo, "--all", "--batch", "--test", test, status=1, env={"REPO": str(repo)})
    assert dict(statuses(done)) == {"a": "landed", "b": "blocked", "c": "landed"}
    assert subjects(repo) == ["meanwhile", "a", "c"]
    assert git(repo, "rev-parse", "HEAD") in suite.passed()


def test_two_batches_at_once_land_each_workspace_once(repo, suite):
    add(repo, "a", "left", "both", "right", "b")
    lines = (["a", "left", "both"], ["both", "right", "b"])
    landings = [start_landing(repo, "--batch", "--test", suite.command(), *n) for n in lines]
    done = [r for landing in landings for r in world.checked_records(landing.communicate()[0])]
    assert sorted(record["status"] for record in done) == ["landed"] * 5 + ["tests_failed"]
    assert sorted(subjects(repo)) in (["a", "b", "both", "left"], ["a", "b", "both", "right"])
    assert moves(repo) <= suite.passed()


def test_after_kill_9_at_any_step_a_batch_has_landed_whole_or_not_at_all(repo, scratch):
    paths = add(repo, "a", "b")
    command = ["pcc-merge", "land", "--batch", "--no-test", "a", "b"]
    calls = '*" merge -q "* | *" update-ref "*'
    for step in killing.at_each_step(scratch, command, cwd=repo, calls=calls):
        assert subjects(repo) in ([], ["a", "b"]), step
        assert statuses(pcc_merge(repo, *command[1:])) == [("a", "landed"), ("b", "landed")]
        assert (subjects(repo), git(repo, "status", "--porcelain")) == (["a", "b"], "")
        assert not any(path.exists() for path in paths.values()), step
        assert {r["name"] for r in pcc_merge(repo, "landings") if r["previous"]} == {"a", "b"}


def test_a_batch_killed_between_its_files_and_its_branch_is_finished_whole(repo, scratch):
    world.needs("ps")
    many_workspaces.add(repo, {"a": {"a": ""}, "b": {"b": ""}})
    hook = repo / ".git/hooks/reference-transaction"
    kill = f"rm -- '{scratch}/armed' && kill -9 $(ps -o ppid= -p $PPID) && exit 1"
    world.write(hook.parent, {hook.name: f"#!/bin/sh\ngrep -q heads/main && {kill}\nexit 0\n"})
    hook.chmod(0o755)
    (scratch / "armed").touch()
    world.run("pcc-merge", "land", "--batch", "--no-test", "--all", cwd=repo, status=-9)
    world.eventually(lambda: not list(repo.glob(".git/**/*.lock")))
    assert (subjects(repo), (repo / "b").exists()) == ([], True)
    assert land(repo, "--all") == []
    assert (subjects(repo), len(moves(repo))) == (["a", "b"], 1)


def test_a_terminal_shows_the_run_what_waits_and_a_summary(repo):
    add(repo, "a", "b.bad")
    ours, theirs = pty.openpty()
    argv = ["pcc-merge", "land", "--all", "--test", "! ls *.bad"]
    env, shown = os.environ | {"TERM": "xterm", "NO_COLOR": "1"}, b""
    with subprocess.Popen(argv, cwd=repo, stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"0s  testing a on main\r\n       waiting: b.bad" in shown
    assert b"1 landed, 1 failed the tests: 2 test runs in" in shown


@pytest.mark.parametrize(
    ("flags", "env", "said"),
    [
        (["--jobs", "0"], {}, "--jobs must be a whole number from 1 to 64"),
        (["--retries", "-1"], {}, "--retries must be a whole number from 0 to 10"),
        ([], {"PCC_LAND_JOBS": "many"}, "whole number"),
        (["--box", "nowhere"], {}, "nowhere"),
    ],
)
def test_a_bad_value_is_refused_before_any_test(repo, scratch, flags, env, said):
    add(repo, "a")
    command = ("pcc-merge", "land", "a", "--test", f"touch {scratch}/ran", *flags)
    assert said in world.run(*command, cwd=repo, env=env, status=2).stderr
    assert not (scratch / "ran").exists()
