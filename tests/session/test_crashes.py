"""kill -9 at each step: the next command recovers, and every byte of work can be got back."""

import itertools
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support import world
from support.world import git, records, run

CRASHING = world.ROOT / "tests/support/crashing.py"


def is_killed_at(step, *arguments):
    done = run(sys.executable, "-P", CRASHING, step, "pcc_session", *arguments, status=None)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return bool(done.returncode)


def everything_in(path):
    """Files byte for byte, with modes and links; the index; the commits."""
    found = {}
    for file in Path(path).rglob("*"):
        if ".git" not in file.parts and (file.is_symlink() or file.is_file()):
            content = os.readlink(file) if file.is_symlink() else file.read_bytes()
            found[str(file.relative_to(path))] = (file.lstat().st_mode, content)
    return found, git(path, "ls-files", "-s"), git(path, "log", "--format=%H", "HEAD", "w")


@pytest.fixture
def busy(repo):
    """A workspace `w` with one of each kind of work."""
    tracked = {"gone": "x", "turns": "x", "folder/file": "x", ".gitattributes": "*.txt text\n"}
    world.commit(repo, {".gitignore": "*.db\n", **tracked})
    path = Path(records("pcc-session", "create", "w")[0]["path"])
    world.commit(path, {"committed": "one\n"})
    world.write(path, {"README.md": "staged\n"})
    git(path, "add", "README.md")
    for name in ("gone", "turns", "folder/file"):
        (path / name).unlink()
    (path / "folder").rmdir()
    (path / "folder").symlink_to(repo / "folder")
    loose = {
        "turns/into": "a folder",
        "crlf.txt": b"a\r\n",
        "deep/local.db": b"\0rows",
        "run": "#!",
    }
    world.write(path, {"README.md": "unstaged\n", "odd\nname *": "x", "nested/file": "x", **loose})
    (path / "run").chmod(0o700)
    git(path / "nested", "init", "-q")
    return path


def assert_tidy(repo, *names):
    root = Path(f"{repo}-worktrees")
    assert sorted(os.listdir(root) if root.exists() else []) == sorted(names)
    assert git(repo, "branch", "--format=%(refname:short)").split() == sorted(["main", *names])
    assert git(repo, "worktree", "list", "--porcelain").count("worktree ") == len(names) + 1


def test_a_removal_killed_at_any_step_loses_nothing(repo, busy):
    before = everything_in(busy)
    for step in itertools.count(1):
        killed = is_killed_at(step, "discard", "w")
        if not records("pcc-session", "workspaces", "--quick"):
            assert_tidy(repo)
            run("pcc-session", "restore", "w")
        assert everything_in(busy) == before, step
        assert (busy / "nested/.git/HEAD").exists()
        assert_tidy(repo, "w")
        if not killed:
            break
    assert step > 20
    assert (repo / "folder/file").exists()


def test_a_restore_killed_at_any_step_can_be_done_again(repo, busy):
    before = everything_in(busy)
    for step in itertools.count(1):
        run("pcc-session", "discard", "w")
        killed = is_killed_at(step, "restore", "w")
        if not records("pcc-session", "workspaces", "--quick"):
            assert_tidy(repo)
            run("pcc-session", "restore", "w")
        assert everything_in(busy) == before, step
        if not killed:
            break
    assert step > 6


@pytest.mark.heavy
def test_a_launch_killed_at_any_step_leaves_nothing_behind(repo):
    world.write(repo, {".env": "secret"})
    os.environ["PCC_WORKTREE_COPY_FILES"] = ".env"
    for step in itertools.count(1):
        killed = is_killed_at(step, "run", "--worktree", "--name", "w", "--", "true")
        run("pcc-session", "cleanup")
        assert_tidy(repo)
        if not killed:
            break
    assert step > 20
    assert records("pcc-session", "list") == []


def test_what_is_written_in_a_half_made_workspace_is_kept(repo):
    os.environ["PCC_WORKTREE_POST_CREATE"] = "echo mine >note; kill -9 $PPID"
    run("pcc-session", "create", "w", status=-signal.SIGKILL)
    del os.environ["PCC_WORKTREE_POST_CREATE"]
    assert records("pcc-session", "workspaces") == []
    assert Path(records("pcc-session", "restore", "w")[0]["path"], "note").read_text() == "mine\n"


def test_a_rename_killed_at_any_step_leaves_the_store_and_git_agreeing(repo):
    name = records("pcc-session", "create", "w")[0]["name"]
    for step in itertools.count(1):
        killed = is_killed_at(step, "rename", name, f"w{step}")
        [workspace] = records("pcc-session", "workspaces", "--quick")
        name = workspace["name"]
        assert git(workspace["path"], "branch", "--show-current") == name
        if not killed:
            break


def test_the_trash_may_be_on_another_file_system(repo, request):
    if not os.path.isdir("/dev/shm") or os.stat("/dev/shm").st_dev == repo.stat().st_dev:
        pytest.skip("needs a second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as os.environ["PCC_HOME"]:
        busy = request.getfixturevalue("busy")
        before = everything_in(busy)
        run("pcc-session", "discard", "w")
        assert_tidy(repo)
        run("pcc-session", "restore", "w")
        assert everything_in(busy) == before


def launch_writer(repo):
    agent = "echo work >file; echo $$; exec sleep 600"
    argv = ["pcc-session", "run", "--worktree", "--name", "w", "--", "sh", "-c", agent]
    wrapper = subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    return wrapper, int(wrapper.stdout.readline())


def test_a_killed_agent_s_work_is_parked(repo):
    wrapper, agent = launch_writer(repo)
    os.kill(agent, signal.SIGKILL)
    assert wrapper.wait() == -signal.SIGKILL
    assert [(w["state"], w["dirty"]) for w in records("pcc-session", "workspaces")] == [
        ("parked", True)
    ]


def test_an_agent_whose_wrapper_was_killed_is_never_cleaned(repo):
    wrapper, agent = launch_writer(repo)
    try:
        wrapper.kill()
        wrapper.wait()
        Path(f"{repo}-worktrees/w/file").unlink()
        assert records("pcc-session", "cleanup") == []
        assert [(s["pid"], s["alive"]) for s in records("pcc-session", "list")] == [(agent, True)]
    finally:
        os.kill(agent, signal.SIGKILL)
    assert world.eventually(lambda: records("pcc-session", "cleanup"))[0]["name"] == "w"
