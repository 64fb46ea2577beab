"""Another command gets in between two steps of a landing or a rebase."""

import os
import shlex
import subprocess

from support import killing, world
from support.merging import greeting, land, pcc_merge, start_landing, state, subjects, workspace
from support.world import commit, git, write


def script(path, text):
    write(path.parent, {path.name: f"#!/bin/sh\n{text}\n"})
    path.chmod(0o755)


def test_a_workspace_that_is_discarded_during_its_tests_is_blocked(repo):
    workspace(repo, "one", {"one.txt": ""})
    [done] = land(repo, "--test", "pcc-session discard one", "one", status=1)
    assert (done["status"], subjects(repo)) == ("blocked", [])
    assert done["reason"] == "it was removed meanwhile. See `pcc session restore one`."


def test_a_workspace_that_is_discarded_while_its_rebase_is_worked_out_is_blocked(repo, scratch):
    workspace(repo, "one", {"one.txt": ""})
    commit(repo, {"main.txt": ""})
    real, shim = world.needs("git"), scratch / "bin/git"
    meddle = f"rm {shim}; pcc-session discard one >/dev/null"
    script(shim, f'[ "$3" != status ] || {{ {meddle}; }}\nexec {real} "$@"')
    [done] = pcc_merge(repo, "rebase", "one", status=1)
    assert "removed meanwhile" in done["reason"]


def test_a_commit_that_fails_leaves_the_index_of_a_session_that_has_started_since(repo):
    path = workspace(repo, "one")
    write(path, {"one.txt": ""})
    arrive = f"pcc-session -C {shlex.quote(str(path))} start --pid {os.getpid()}"
    stage = "echo precious >staged.txt; git add staged.txt; rm staged.txt"
    script(repo / ".git/hooks/pre-commit", f"{arrive}; {stage}; exit 1")
    assert "not be committed" in land(repo, "one", "--commit", "Rest", status=1)[0]["reason"]
    assert git(path, "show", ":staged.txt") == "precious"


def test_a_killed_rebase_is_not_rolled_back_in_a_later_workspace_of_that_name(repo, scratch):
    old = workspace(repo, "one")
    write(old, {"staged.txt": ""})
    git(old, "add", "-A")
    commit(repo, {"app.py": greeting("main")})
    next(killing.at_each_step(scratch, ["pcc-merge", "rebase"], cwd=old, calls='*" read-tree "*'))
    world.run("pcc-session", "discard", "one", cwd=repo)
    new = workspace(repo, "one", flags=("--base", "main^"))
    before = state(new)
    land(repo, "--all")
    assert (new, state(new)) == (old, before)


def test_an_undo_that_a_commit_overtakes_leaves_the_landed_files_in_place(repo, scratch):
    workspace(repo, "one", {"one.txt": ""})
    land(repo, "one")
    real, shim = world.needs("git"), scratch / "bin/git"
    meddle = f"rm {shim}; git -C {shlex.quote(str(repo))} commit -q --allow-empty -m Meanwhile"
    script(shim, f'[ "$3" != read-tree ] || {{ {meddle}; }}\nexec {real} "$@"')
    assert "main has just moved on" in world.run("pcc", "undo", cwd=repo, status=1).stderr
    assert git(repo, "log", "-2", "--format=%s") == "Meanwhile\none 1"
    assert git(repo, "status", "--porcelain") == ""


def test_a_queue_that_waits_for_names_first_finishes_an_undo_that_was_killed(repo, scratch):
    for name in ("one", "two"):
        workspace(repo, name, {f"{name}.txt": ""})
    with start_landing(repo, "--no-test", "-", stdin=subprocess.PIPE) as queue:
        print("one", file=queue.stdin, flush=True)
        assert '"landed"' in queue.stdout.readline()
        undo = ["pcc-merge", "land", "--undo"]
        next(killing.at_each_step(scratch, undo, cwd=repo, calls='*" update-ref -m "*'))
        queue.communicate("two\n")
    assert (subjects(repo), git(repo, "status", "--porcelain")) == (["two 1"], "")
