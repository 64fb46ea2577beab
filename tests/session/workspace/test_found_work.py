"""Branches and worktrees that pcc did not make."""

import os
import shutil

import pytest

from support import world
from support.forge import Forge
from support.world import commit, git, records, run

FIX = "echo fixed >fix.txt && git add -A && git commit -qm Fix && git push -q"


def branch(repo, name, files, start="main"):
    git(repo, "switch", "-qc", name, start)
    tip = commit(repo, files, f"Work on {name}")
    git(repo, "switch", "-q", "main")
    return tip


def only_on_the_remote(repo, name, files):
    tip = branch(repo, name, files)
    git(repo, "push", "-q", "origin", name)
    git(repo, "branch", "-qD", name)
    git(repo, "branch", "-qDr", f"origin/{name}")
    return tip


def shown():
    return {r["name"]: r for r in records("pcc", "status") if r["type"] == "workspace"}


@pytest.fixture
def forge(repo):
    with Forge(repo) as running:
        yield running


def test_a_remote_branch_is_continued_and_outlives_every_way_of_removing_it(repo, forge):
    only_on_the_remote(repo, "feature/login", {"login.txt": "broken"})
    said = run("pcc-session", "run", "--branch", "feature/login", "--", "sh", "-c", FIX).stderr
    assert "feature-login works on feature/login" in said
    tip = git(forge.remote, "rev-parse", "feature/login")
    assert git(forge.remote, "show", "feature/login:fix.txt") == "fixed"
    assert [d["path"] for d in records("pcc", "diff", "feature/login")] == ["fix.txt", "login.txt"]
    taken = run("pcc-session", "create", "--branch=feature/login", status=1)
    assert "is checked out in" in taken.stderr

    def step(*argv):
        found = records(*argv)
        assert git(repo, "rev-parse", "feature/login") == tip
        assert git(repo, "config", "branch.feature/login.remote") == "origin"
        return found[-1]

    assert step("pcc-session", "rename", "feature-login", "login")["branch"] == "feature/login"
    shutil.rmtree(os.environ["PCC_HOME"])
    assert step("pcc-session", "rebuild")["borrowed"] == "branch"
    step("pcc-session", "discard", "login")
    assert step("pcc-session", "restore", "login")["branch"] == "feature/login"
    commit(repo, {"other.txt": "moved on"})
    assert step("pcc", "land", "login", "--no-test", "--accept")["reclaimed"]
    assert step("pcc", "undo")["status"] == "undone"
    step("pcc-session", "discard", "login")
    # A branch that somebody made at the same commit is no more pcc's than the first.
    git(repo, "branch", "mine", tip)
    step("pcc-session", "restore", "login", "--name", "mine")
    step("pcc-session", "discard", "mine")
    assert git(repo, "rev-parse", "mine") == tip


def test_a_branch_is_continued_where_it_is_checked_out_and_bad_input_changes_nothing(repo):
    git(repo, "switch", "-qc", "fix/here")
    assert run("pcc-session", "run", "--branch", "fix/here", "pwd").stdout == f"{repo}\n"
    for flags, problem in (
        (["--branch", "nothing"], "there is no branch named 'nothing'"),
        (["--branch", "a..b"], "cannot be a branch"),
        (["--branch", "main"], "give --base main"),
        (["--branch", "fix/here", "--base", "main"], "Give one"),
        (["--pr", "twelve"], "a pull request's number"),
    ):
        assert problem in run("pcc-session", "create", *flags, status=2).stderr
    assert records("pcc-session", "workspaces", "--all") == []


def test_a_pull_request_is_continued_whether_it_is_ours_or_from_a_fork(repo, scratch, forge):
    branch(repo, "release", {"release.txt": "1"})
    git(repo, "push", "-q", "origin", "release")
    only_on_the_remote(repo, "fix/ours", {"ours.txt": "1"})
    git(repo, "branch", "fix/ours", "main")  # An old copy, which is brought up to date.
    forge.open("fix/ours", "release")
    run("pcc-session", "run", "--pr", "1", "--", "sh", "-c", f"test -f ours.txt && {FIX}")
    assert git(forge.remote, "show", "fix/ours:fix.txt") == "fixed"
    assert shown()["fix-ours"]["target"] == "release"

    # The forge keeps a fork's commits under refs/pull, and the fork lies beside the remote.
    fork = scratch / "ann/project.git"
    git(repo, "remote", "set-url", "origin", scratch / "owner/project.git")
    (scratch / "owner").mkdir()
    (scratch / "owner/project.git").symlink_to(forge.remote)
    git(scratch, "clone", "-q", "--bare", repo, fork)
    theirs = {"headRepositoryOwner": {"login": "ann"}, "headRepository": {"name": "project"}}
    tip, main = branch(repo, "sent", {"theirs.txt": "1"}), git(repo, "rev-parse", "main")
    for number, name in ((2, "typo"), (3, "main")):
        forge.open(name, isCrossRepository=True, maintainerCanModify=True, **theirs)
        git(repo, "push", "-qf", "origin", f"{tip}:refs/pull/{number}/head")
        git(repo, "push", "-qf", fork, f"{tip}:refs/heads/{name}")
    run("pcc-session", "run", "--pr", "2", "--", "sh", "-c", FIX)
    assert git(fork, "show", "typo:fix.txt") == "fixed"
    push = FIX.replace("git push", "git -c push.default=upstream push")
    assert "push.default" in run("pcc-session", "run", "--pr=#3", "sh", "-c", push).stderr
    assert git(fork, "show", "main:fix.txt") == "fixed"
    assert git(repo, "rev-parse", "main") == git(forge.remote, "rev-parse", "main") == main

    forge.pulls[0]["state"] = "MERGED"
    assert "is merged" in run("pcc-session", "create", "--pr", "1", status=2).stderr
    assert "number of 9" in run("pcc-session", "create", "--pr", "9", status=3).stderr


def test_a_persons_worktree_is_shown_and_landed_by_name_and_is_never_removed(repo, scratch):
    mine, empty, squashed = scratch / "mine", scratch / "empty", scratch / "squashed"
    for path in (mine, empty, squashed):
        git(repo, "worktree", "add", "-q", "-b", f"me/{path.name}", path)
    tip = commit(mine, {"mine.txt": "1", ".gitignore": "*.log"})
    world.write(mine, {"debug.log": "kept"})
    commit(squashed, {"squashed.txt": "1"})
    commit(repo, {"squashed.txt": "1"}, "Squashed on the forge")
    assert [(w["name"], w["ahead"], w["reason"]) for w in shown().values()] == [
        ("mine", 1, "found")
    ]
    assert records("pcc-session", "workspaces") == []
    for name in ("mine", "me/mine", "../mine", shown()["mine"]["id"]):
        assert [d["path"] for d in records("pcc", "diff", name)] == [".gitignore", "mine.txt"]
    assert len(records("pcc", "diff", cwd=mine)) == 2

    run("pcc", "land", "mine", "--no-test", "--dry-run")
    assert records("pcc-session", "workspaces") == []
    run("pcc", "land", "mine", "--test", "false", status=1)
    assert records("pcc", "land", "--all", "--no-test") == []
    run("pcc-session", "discard", "mine")
    (landed,) = records("pcc", "land", "me/mine", "--no-test")
    assert (landed["status"], landed["reclaimed"], shown()) == ("landed", False, {})
    run("pcc", "undo")
    assert list(shown()) == ["mine"] and not (repo / "mine.txt").exists()
    run("pcc", "land", "mine", "--no-test")
    run("pcc-session", "cleanup", "--purge", "--older-than", "0")
    assert git(mine, "rev-parse", "me/mine") == tip and (mine / "debug.log").exists()

    commit(mine, {"mine.txt": "2"})
    run("pcc", "land", "mine", "--no-test")
    assert (repo / "mine.txt").read_text() == "2"


def test_a_branch_is_landed_by_name_and_stays_even_if_the_main_checkout_has_it(repo):
    tip = branch(repo, "feature/one", {"one.txt": "1"})
    branch(repo, "clash", {"README.md": "theirs"})
    commit(repo, {"README.md": "ours"})
    assert [d["path"] for d in records("pcc", "diff", "feature/one")] == ["one.txt"]
    git(repo, "switch", "-q", "feature/one")
    done = run("pcc", "land", "feature/one", "clash", "nothing", "--no-test", status=2)
    assert [r["status"] for r in world.checked_records(done.stdout)] == ["landed", "conflict"]
    assert "pcc new --branch clash" in done.stderr and "named 'nothing'" in done.stderr
    assert git(repo, "show", "main:one.txt") == "1" and git(repo, "rev-parse", "HEAD") == tip
    assert len(git(repo, "worktree", "list").splitlines()) == 1

    tip = commit(repo, {"one.txt": "2"})
    run("pcc", "land", "feature/one", "--no-test")
    assert git(repo, "show", "main:one.txt") == "2"
    run("pcc", "undo")
    assert git(repo, "show", "main:one.txt") == "1" and git(repo, "rev-parse", "HEAD") == tip
    assert git(repo, "branch", "--format=%(refname:short)") == "clash\nfeature/one\nmain"
    assert shown() == {}


@pytest.mark.parametrize("has_worktree", [False, True])
def test_a_branch_is_followed_through_a_pull_request_and_stays(repo, scratch, forge, has_worktree):
    forge.protect("main")
    branch(repo, "me/fix", {"fix.txt": "1"})
    forge.commit("main", {"theirs.txt": "new"})  # So what is pushed is a rebased copy.
    here = scratch / "mine" if has_worktree else repo
    git(repo, *(["worktree", "add", "-q", here] if has_worktree else ["switch", "-q"]), "me/fix")
    land = ("pcc", "land", "me/fix", "--via=pr", "--no-test")
    assert records(*land)[0]["status"] == "pr_open"
    tip = commit(here, {"fix.txt": "2"})
    assert records(*land)[0]["status"] == "pr_open"
    assert git(forge.remote, "show", "me/fix:fix.txt") == "2"

    (pull,) = forge.pulls
    forge.merge(pull, {"fix.txt": "2"})
    run("pcc-merge", "follow")
    assert records("pcc-session", "workspaces", "--found") == []
    assert git(here, "rev-parse", "HEAD") == git(repo, "rev-parse", "me/fix") == tip
