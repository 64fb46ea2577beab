"""Repositories as a new git makes them: reftable, SHA-256 and worktrees with relative paths."""

import os
from pathlib import Path

import pytest

from pcc_common.vcs import repos
from support import world
from task import driving
from task.conftest import boxes  # noqa: F401

SETTINGS = "[init]\ndefaultRefFormat = reftable\n[worktree]\nuseRelativePaths = true\n"


@pytest.fixture
def repo(scratch):
    if (newer := world.ROOT / ".venv/conda/bin/git").exists():
        (scratch / "bin").mkdir(exist_ok=True)
        (scratch / "bin/git").symlink_to(newer)
    version = world.run("git", "--version").stdout.split()[2].split(".")
    if (int(version[0]), int(version[1])) < (2, 48):
        world.missing("git 2.48")
    with open(Path.home() / ".gitconfig", "a") as settings:
        settings.write(SETTINGS)
    os.environ["GIT_DEFAULT_HASH"] = "sha256"
    os.chdir(made := world.make_repo(scratch / "repo"))
    assert (made / ".git/reftable").is_dir()
    return made


def test_a_cherry_pick_is_seen_and_comes_back_under_a_new_name(repo):
    path = world.records("pcc-session", "create", "--name", "old")[0]["path"]
    world.commit(path, {"README.md": "ours\n"})
    theirs = world.commit(repo, {"README.md": "theirs\n"})
    world.run("git", "-C", path, "cherry-pick", theirs, status=1)
    assert repos.require(path).operation == "cherry-pick"

    world.run("pcc-session", "discard", "old")
    path = world.records("pcc-session", "restore", "old", "--name", "new")[0]["path"]

    assert (repos.require(path).branch, repos.require(path).operation) == ("new", "cherry-pick")
    assert world.git(path, "status", "--porcelain") == "UU README.md"


@pytest.mark.usefixtures("boxes")
def test_a_tasks_stashes_and_worktrees_come_home(repo):
    agent = f"""
        printf %s '{SETTINGS}' >> ~/.gitconfig
        git refs migrate --ref-format=reftable; test -d .git/reftable || exit
        echo stashed > README.md; git stash -q
        git worktree add -q --detach ../loose; git worktree add -qb aside ../aside
        echo aside > ../aside/README.md
        cd ../loose; echo loose > README.md; git commit -qam Loose
    """
    driving.run(agent)

    saved = world.git(repo, "for-each-ref", "--format=%(refname)", "refs/pcc/saved").split()
    versions = sorted(world.git(repo, "show", f"{ref}:README.md") for ref in saved)
    assert versions == ["aside", "loose", "stashed"]
