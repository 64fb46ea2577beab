"""A disk that is full or read-only, under each thing that pcc writes."""

import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from drills import drilling
from drills.drilling import Disk, fails_in_one_line, pcc
from pcc_common.state import store, workspaces
from pcc_session.workspace import renaming
from support import world

THOROUGH = os.environ.get("DRILL") == "thorough"


def an_agent_starts_all_the_same(cause):
    done = pcc("pcc-session", "run", "--", "sh", "-c", "pwd; exit 7", status=7)
    assert done.stdout == f"{os.getcwd()}\n"
    assert done.stderr.count("\n") == 1
    assert cause in done.stderr


@pytest.mark.parametrize("trouble", ["is full. Make room", "set PCC_HOME to a folder"])
def test_every_tool_names_what_keeps_it_from_the_store(repo, scratch, trouble):
    def drill():
        disk = Disk(scratch / "pcc")
        path = drilling.workspace_with_work()
        store.connect().close()  # With the journal in place, it could still be read.
        if "full" in trouble:
            disk.fill()
        else:
            disk.remount("ro")
        pushing = ("pcc-sync", "push", ".", scratch / "copy")
        for argv in (*drilling.EVERY_TOOL, ("pcc-session", "discard", "auth"), pushing):
            fails_in_one_line(argv, trouble)
        drilling.hooks_let_the_agent_pass()
        an_agent_starts_all_the_same(trouble)
        # It asked for a checkout of its own, so it might do harm in this one.
        fails_in_one_line(("pcc-session", "run", "--worktree", "--", "true"), trouble, status=125)

        disk.remount("rw")
        disk.free()
        assert drilling.field("name", "pcc-session", "workspaces", "--quick") == ["auth"]
        drilling.has_its_work(path)

    drilling.with_own_mounts(drill)


@pytest.mark.cold
def test_a_home_that_its_user_may_not_write_still_lets_the_agent_start(repo):
    del os.environ["PCC_HOME"]
    Path.home().chmod(0o500)
    as_user = (world.needs("unshare"), "--map-user=1000", "--map-group=1000")
    done = world.run(*as_user, "pcc-session", "run", "--", "id", "-u")
    Path.home().chmod(0o700)
    assert done.stdout == "1000\n"
    assert done.stderr.count("\n") == 1
    assert "Permission denied. Make it writable, or set PCC_HOME" in done.stderr


def repository_with_a_disk_under(scratch, folder):
    disk, repo = Disk(scratch / folder), scratch / "repo"
    shutil.copytree(world.make_repo(scratch / "seed"), repo, dirs_exist_ok=True)
    world.write(repo, {".git/info/exclude": "ballast\n"})
    os.chdir(repo)
    return disk, repo


def amounts(*usual):
    """Pages of room to try, the last of them enough. DRILL=thorough tries every number."""
    return range(99) if THOROUGH else (*usual, 99)


@pytest.mark.parametrize("under", ["repo", "repo-worktrees", "pcc"])
def test_no_work_is_lost_wherever_the_room_runs_out(scratch, under):
    def drill():
        disk, repo = repository_with_a_disk_under(scratch, under)
        path = drilling.workspace_with_work()
        world.commit(repo, {"news": "on main"})
        refusals = 0
        for argv, room in (
            (("pcc-merge", "rebase", "auth"), amounts(0)),
            (("pcc-session", "discard", "auth"), amounts(1)),
            (("pcc-session", "restore", "auth"), amounts(7)),
        ):
            for pages in room:
                disk.fill(but_pages=pages)
                done = pcc(*argv, status=None)
                disk.free()
                if done.returncode == 0:
                    break
                assert "Make room" in done.stdout + done.stderr or THOROUGH
                refusals += 1
        assert refusals >= 2
        assert (path / "news").read_text() == "on main"
        drilling.has_its_work(path)

    drilling.with_own_mounts(drill)


def test_a_landing_that_runs_out_of_room_leaves_no_half_written_file(scratch):
    def drill():
        disk, repo = repository_with_a_disk_under(scratch, "repo")
        [path] = drilling.field("path", "pcc-session", "create", "auth")
        landing = {"README.md": "changed", "docs/big": "long\n" * 10_000, "zebra": "last"}
        world.commit(path, landing)
        world.write(repo, {"mine": "uncommitted"})
        for pages in amounts(5):
            disk.fill(but_pages=pages)
            done = pcc("pcc-merge", "land", "--no-test", "auth", status=None)
            disk.free()
            if done.returncode == 0:
                break
            assert done.returncode == 3
            # With every file written, the landing waits in the index for the next `land`.
            assert world.git(repo, "diff", "--name-only") == ""
            assert world.git(repo, "ls-files", "--others", "--directory") == "mine"
        assert pages
        assert world.git(repo, "status", "--porcelain") == "?? mine"
        assert {name: (repo / name).read_text() for name in landing} == landing

    drilling.with_own_mounts(drill)


@pytest.mark.parametrize("new_is_made", [False, True])
def test_a_rename_that_git_left_half_done_keeps_the_branch(repo, new_is_made):
    path = drilling.workspace_with_work()
    tip = world.git(path, "rev-parse", "HEAD")
    world.git(repo, "update-ref", "-d", "refs/heads/auth")
    if new_is_made:
        world.git(repo, "branch", "login", tip)
    with closing(store.connect()) as db:
        [cut_off] = workspaces.select(db, "1")
        settled = renaming.settle(db, cut_off._replace(step=f"{renaming.RENAMING}login:{tip}"))
    assert world.git(path, "branch", "--show-current") == settled.name
    assert settled.name == ("login" if new_is_made else "auth")
    drilling.has_its_work(path)


@pytest.mark.cold
def test_a_full_stdout_is_named_and_what_was_not_printed_stays_unread(repo, agents):
    if not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    agents.start(repo, "ann")
    pcc("pcc-session", "send", "--to", "ann", "hello")
    # A whole interpreter: the second complaint would come as it exits.
    done = world.run("sh", "-c", "pcc-session inbox >/dev/full", status=3)
    assert (
        done.stderr == "pcc-session: stdout: No space left on device. Make room, then try again.\n"
    )
    assert drilling.field("text", "pcc-session", "inbox") == ["hello"]


def test_a_full_tmpdir_stops_nothing(repo, scratch):
    def drill():
        Disk(scratch / "tmp").fill()
        os.environ["TMPDIR"] = str(scratch / "tmp")
        world.commit(repo, {"app.py": "import os\n"})
        [path] = drilling.field("path", "pcc-session", "create", "auth")
        world.commit(path, {"app.py": "import os\nimport re\n"})
        world.commit(repo, {"app.py": "import os\nimport sys\n"})
        world.run("pcc-merge", "land", "--no-test", "auth")
        assert sorted((repo / "app.py").read_text().split()[1::2]) == ["os", "re", "sys"]

    drilling.with_own_mounts(drill)
