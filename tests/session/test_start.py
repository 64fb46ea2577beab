import os

from support import world


def start(*flags):
    return world.records("pcc-session", "start", "--pid", os.getpid(), *flags)[0]


def test_a_process_that_starts_twice_is_one_session_unless_it_asks_for_another(repo):
    first = start()
    assert start()["id"] == start("--name", first["name"])["id"] == first["id"]
    assert not repo.with_name("repo-worktrees").exists()

    apart = start("--worktree")
    assert apart["path"] != first["path"]
    assert start("--worktree")["id"] == apart["id"]
    assert start("--here")["id"] == first["id"]
    assert start("--here", "--name", "other")["id"] not in (first["id"], apart["id"])
