"""What a workspace has without being asked for it, and what is undone when it goes."""

import json
import re
import sys
from contextlib import suppress

import psutil
import pytest

from support import world
from support.world import commit, git, records, run

OWN_JOB = "import os, sys; os.setpgid(0, 0); os.execvp(sys.argv[1], sys.argv[1:])"
SERVER = """
import os, socket, sys, time
with socket.create_server(("127.0.0.1", 0)):
    os.mkdir(sys.argv[1])
    time.sleep(120)
"""


def launch(name, script, *flags, **options):
    return run(
        "pcc-session", "run", "--worktree", "--name", name, *flags, "sh", "-c", script, **options
    )


def test_ignored_instructions_and_skills_come_along_and_are_not_work(repo):
    old = git(repo, "rev-parse", "HEAD")
    commit(repo, {".gitignore": "CLAUDE.local.md\n.claude/\nAGENTS.override.md\n", "api/x": ""})
    wanted = [".claude/skills/ship/SKILL.md", "AGENTS.override.md", "CLAUDE.local.md"]
    wanted += ["api/CLAUDE.local.md"]
    world.write(repo, dict.fromkeys([*wanted, ".claude/worktrees/x/y", "GEMINI.md"], "mine"))
    listing = "git ls-files --others --full-name :/"
    assert launch("one", listing, cwd=repo / "api").stdout.split() == wanted
    assert records("pcc-session", "workspaces") == []
    assert launch("two", listing, "--base", old).stdout == ""

    assert "pcc session restore" in launch("three", "echo new >CLAUDE.local.md").stderr
    assert (repo / "CLAUDE.local.md").read_text() == "mine"


@pytest.mark.parametrize("unlocked_in", ["repo", "linked"])
def test_a_git_crypt_repository_is_worked_in_restored_and_landed(repo, scratch, unlocked_in):
    here = repo if unlocked_in == "repo" else scratch / "linked"
    if here != repo:
        git(repo, "worktree", "add", "-q", "-b", "linked", here)
    run(world.needs("git-crypt"), "init", cwd=here)
    commit(here, {".gitattributes": "secret filter=git-crypt diff=git-crypt\n", "secret": "one\n"})
    assert launch("a", "cat secret; echo two >>secret", cwd=here).stdout == "one\n"
    run("pcc-session", "discard", "a")
    run("pcc-session", "restore", "a")
    run("pcc", "land", "a", "--commit", "More", "--test", "grep two secret", cwd=here)
    assert (here / "secret").read_text() == "one\ntwo\n"
    assert int(git(here, "cat-file", "-s", "HEAD:secret")) == len("one\ntwo\n") + 22


def test_each_workspace_has_one_compose_project_from_set_up_to_removal(repo, scratch):
    note = f'echo "$COMPOSE_PROJECT_NAME" >>{scratch}/noted'
    for key in ("worktree.postCreate", "worktree.preRemove"):
        run("pcc", "config", "set", key, note)
    for name in ("One.1", "one-1"):
        launch(name, note, env={"COMPOSE_PROJECT_NAME": "shared"})
    noted = (scratch / "noted").read_text().split()
    assert noted == [noted[0]] * 3 + [noted[3]] * 3 and noted[0] != noted[3]
    assert all(re.fullmatch(f"{repo.name}-one-1-[0-9a-f]+", name) for name in noted)

    say = 'echo "[$COMPOSE_PROJECT_NAME]"'
    assert run("pcc-session", "run", "sh", "-c", say).stdout == "[]\n"
    assert launch("off", say, env={"COMPOSE_PROJECT_NAME": ""}).stdout == "[]\n"
    launch("work", "touch new")
    run("pcc", "land", "work", "--commit=New", "--test", "echo $COMPOSE_PROJECT_NAME | grep land")


def test_pre_remove_needs_trust_and_its_failure_keeps_a_workspace_until_it_is_discarded(
    repo, scratch
):
    noted, works = scratch / "noted", scratch / "works"
    command = f'echo "$PCC_WORKSPACE" >>{noted}; test -f README.md -a -f {works}'
    commit(repo, {".parallel-cc.json": json.dumps({"worktree": {"preRemove": command}})})
    assert launch("untrusted", "true").stderr.count("pcc trust") == 1
    run("pcc", "trust")
    run("pcc-session", "create", "bare", "--no-setup")
    run("pcc-session", "discard", "bare")
    assert "a session runs in it" in launch("live", "pcc-session discard live; touch x").stderr
    assert not noted.exists()

    assert (
        "kept failing: worktree.preRemove ended with status 1" in launch("failing", "true").stderr
    )
    assert "all the same" in run("pcc-session", "discard", "failing").stderr
    works.touch()
    (landed,) = records("pcc", "land", "live", "--commit=X", "--no-test")
    assert landed["reclaimed"] and records("pcc-session", "workspaces") == []
    assert noted.read_text().split() == ["failing", "failing", "live"]


@pytest.fixture
def leave(scratch):
    """Returns sh that leaves a process behind. Each is ended with the test."""
    world.write(scratch, {"server.py": SERVER, "pids/.keep": ""})

    def script(name, *, server):
        up = scratch / f"{name}.up"
        start = (
            f"{sys.executable} {scratch}/server.py {up}"
            if server
            else f"sh -c 'mkdir {up}; exec sleep 120'"
        )
        wait = f"until [ -d {up} ]; do sleep 0.02; done"
        return f"{start} >/dev/null 2>&1 </dev/null & echo $! >{scratch}/pids/{name}; {wait}; "

    yield script
    for file in scratch.glob("pids/[a-z]*"):
        with suppress(psutil.Error):
            psutil.Process(int(file.read_text())).kill()


@pytest.mark.cold
def test_a_server_that_the_agent_left_is_ended_and_anything_else_is_named(repo, scratch, leave):
    def pid(name):
        return int((scratch / "pids" / name).read_text())

    def runs(name):
        with suppress(psutil.Error):
            return psutil.Process(pid(name)).status() != psutil.STATUS_ZOMBIE

    said = launch(
        "a", leave("server", server=True) + leave("editor", server=False) + "touch x"
    ).stderr
    assert re.search(rf"still running in a: .*pid {pid('server')}\)", said) and runs("server")
    run("sh", "-c", leave("mine", server=True), cwd=f"{repo}-worktrees/a")
    ended, named = run(
        sys.executable, "-c", OWN_JOB, "pcc-session", "discard", "a"
    ).stderr.splitlines()
    assert "ended" in ended and re.findall(r"pid (\d+)", ended) == [str(pid("server"))]
    assert f"sleep (pid {pid('editor')})" in named and f"pid {pid('mine')})" in named
    assert not runs("server") and runs("editor") and runs("mine")

    assert "ended what was left running in b" in launch("b", leave("b", server=True)).stderr
    assert not runs("b")


def test_a_launch_says_when_it_starts_behind_the_remote(repo, scratch):
    git(scratch, "clone", "-q", repo, "clone")
    clone = scratch / "clone"
    commit(repo, {"new": "1"})
    assert "behind" not in launch("unfetched", "true", cwd=clone).stderr
    git(clone, "fetch", "-q")
    assert "a starts 1 commit behind origin/main" in launch("a", "true", cwd=clone).stderr
    assert "1 commit behind origin/main" in run("pcc-session", "run", "true", cwd=clone).stderr
    assert "behind" not in launch("b", "true", "--base", "origin/main", cwd=clone).stderr
