import socket
import subprocess

import pytest

from support import world
from support.world import git, records, run


@pytest.mark.heavy
def test_64_launches_at_once_on_a_fresh_store_get_64_checkouts(repo):
    argv = ["pcc-session", "run", "--", "sh", "-c", 'echo "$PWD $PCC_PORT"; cat']
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    launches = [subprocess.Popen(argv, text=True, **pipes) for _ in range(64)]
    try:
        paths, ports = zip(*(launch.stdout.readline().split() for launch in launches), strict=True)
        assert len(set(paths)) == len(set(ports)) == 64
        assert paths.count(str(repo)) == 1
        assert {session["path"] for session in records("pcc-session", "list")} == set(paths)
        assert len(git(repo, "branch").splitlines()) == 64
    finally:
        for launch in launches:
            launch.stdin.close()
    assert [launch.wait() for launch in launches] == [0] * 64
    said = [line for launch in launches for line in launch.stderr]
    assert [" works in " in line for line in said] == [True] * 63
    assert git(repo, "branch") == "* main"
    assert records("pcc-session", "stats")[0]["most_at_once"] == 64


def test_a_busy_port_is_passed_over_and_a_workspace_keeps_its_own(repo):
    with socket.create_server(("127.0.0.1", 0)) as server:
        busy = server.getsockname()[1]
        first = {"PCC_PORTS_FIRST": str(min(busy - 9, 60000))}
        agent = ("--", "sh", "-c", "touch work; echo $PCC_PORT")
        port = int(run("pcc-session", "run", "--worktree", "--name", "w", *agent, env=first).stdout)
    assert busy not in range(port, port + 10)
    assert int(run("pcc-session", "resume", "w", *agent).stdout) == port


def test_looking_at_a_checkout_never_takes_its_index_lock(repo, agents):
    world.commit(repo, {f"file{n}": "x" for n in range(200)})
    path = agents.start(repo, "w", "--worktree")["path"]
    index = repo / ".git/worktrees/w/index"
    run("sh", "-c", "touch -t 200101010000 file*", cwd=path)  # Now `git status` would refresh it.
    before = index.stat().st_mtime_ns, index.stat().st_ino
    for verb in (["workspaces"], ["diff", "w"], ["cleanup"]):
        run("pcc-session", *verb)
    assert (index.stat().st_mtime_ns, index.stat().st_ino) == before
