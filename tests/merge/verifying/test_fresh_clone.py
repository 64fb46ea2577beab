"""What one run of the tests leaves behind never decides the next."""

import os
import shlex
import signal
import sys
from pathlib import Path

import psutil
import pytest

from pcc_common.system import processes
from support import world
from support.merging import land, start_landing, statuses, workspace
from support.world import commit, git, write

GOOD_THEN_BROKEN = [("good", "landed"), ("broken", "tests_failed")]


def is_gone(pid_file):
    return not processes.identify(int(pid_file.read_text()))


def test_each_commit_is_built_afresh_and_what_a_person_left_is_saved(repo, scratch):
    commit(repo, {".gitignore": "dist\n*.note\n", "src/a": "ok\n", "src/b": "ok\n"})
    os.environ["PCC_WORKTREE_POST_CREATE"] = "mkdir -p dist && cp src/* dist"
    workspace(repo, "good", {"src/c": "ok\n"})
    workspace(repo, "broken", {"src/a": "bad\n"})
    deleting = workspace(repo, "deleting")
    git(deleting, "rm", "src/b")
    commit(deleting, {})
    test = ("--test", "grep ok dist/a && grep ok dist/b")
    done = land(repo, *test, "good", "broken", status=1)
    assert statuses(done) == GOOD_THEN_BROKEN

    write(deleting.with_name("pcc-land"), {"my.note": "why it fails\n"})
    assert statuses(land(repo, *test, "deleting", status=1)) == [("deleting", "tests_failed")]
    assert [path.read_text() for path in scratch.glob("pcc/logs/**/*.note")] == ["why it fails\n"]
    assert not list(scratch.glob("pcc/logs/**/dist"))


def test_land_setup_lockfiles_keeps_what_was_installed_until_a_lock_file_changes(repo, scratch):
    commit(repo, {".gitignore": "installed\n", "uv.lock": "1\n"})
    for name, path in (("one", "a"), ("two", "b"), ("three", "uv.lock")):
        workspace(repo, name, {path: "2\n"})
    set_up = f"cp uv.lock installed; cat uv.lock >>{scratch}/ran"
    env = {"PCC_WORKTREE_POST_CREATE": set_up, "PCC_LAND_SETUP": "lockfiles"}
    land(repo, "--test", "cmp uv.lock installed", "one", "two", "three", env=env)
    assert (scratch / "ran").read_text() == "1\n2\n"


def test_set_up_that_fails_or_hangs_is_the_verdict_and_shows_in_the_log(repo):
    workspace(repo, "one", {"a": ""})
    env = {"PCC_WORKTREE_POST_CREATE": "! ls a || { echo no such package; exit 4; }"}
    [done] = land(repo, "--test", "true", "one", status=1, env=env)
    assert done["status"] == "tests_failed"
    assert "no such package" in done["output"]
    env = {"PCC_WORKTREE_POST_CREATE": "! ls a || sleep 600", "PCC_LAND_TIMEOUT": "2"}
    [done] = land(repo, "--test", "true", "one", status=1, env=env)
    assert "set-up took longer" in done["reason"]


@pytest.mark.cold
def test_no_server_outlives_its_run_however_it_detached(repo, scratch):
    serve = (
        "import os, socket, sys\n"
        "answer = open('answer', 'rb').read()\n"
        "server = socket.create_server(('127.0.0.1', int(os.environ['PCC_PORT'])))\n"
        "open('ready', 'w')\n"
        "while True: server.accept()[0].sendall(answer)\n"
    )
    ask = (
        "import os, socket\n"
        "assert socket.create_connection(('127.0.0.1', os.environ['PCC_PORT'])).recv(9) == b'ok'\n"
    )
    hide = (
        "import os, signal, sys\n"
        "os.setsid()\n"
        "if os.fork(): sys.exit()\n"
        "signal.signal(signal.SIGTERM, signal.SIG_IGN if sys.argv[2:] else signal.SIG_DFL)\n"
        "os.chdir('/'); print(os.getpid(), file=open(sys.argv[1], 'a'), flush=True)\n"
        "os.execve('/bin/sleep', ['sleep', '600'], {})\n"
    )
    commit(repo, {"serve.py": serve, "ask.py": ask, "hide.py": hide, "answer": "ok"})
    workspace(repo, "good", {"stubborn": ""})
    workspace(repo, "broken", {"answer": "bad"})
    python, pids = shlex.quote(sys.executable), scratch / "pids"
    hidden = f"{scratch}/hidden-$$"
    test = f"""
        kill -0 $(tail -n 1 {scratch}/of-set-up) || exit
        {python} hide.py {hidden} $(grep -l ok answer) &
        {python} serve.py & echo $! >>{pids}
        until [ -e ready ] && [ -s {hidden} ]; do sleep 0.05; done
        cat {hidden} >>{pids}; {python} ask.py
    """
    env = {"PCC_WORKTREE_POST_CREATE": f"sleep 600 & echo $! >>{scratch}/of-set-up"}
    done = land(repo, "--test", test, "good", "broken", status=1, env=env | {"PCC_PORT": "1"})
    assert statuses(done) == GOOD_THEN_BROKEN
    assert "AssertionError" in done[1]["output"]
    started = (pids.read_text() + (scratch / "of-set-up").read_text()).split()
    assert len(started) >= 6
    assert not [pid for pid in started if processes.identify(int(pid))]


def test_a_test_can_wait_for_the_daemon_that_it_stops(repo):
    workspace(repo, "one", {"a": ""})
    test = (
        "pid=$(sleep 600 >/dev/null & echo $!); kill $pid; while kill -0 $pid; do sleep .05; done"
    )
    land(repo, "--test", test, "one", env={"PCC_LAND_TIMEOUT": "60"})


@pytest.mark.cold
@pytest.mark.parametrize("keeper_too", [False, True])
def test_the_tests_of_a_killed_land_end(repo, scratch, keeper_too):
    workspace(repo, "one", {"a": ""})
    pid = scratch / "pid"
    test = f"echo $PPID >{scratch}/keeper; sleep 600 & echo $! >{pid}; wait"
    with start_landing(repo, "--test", test, "one") as landing:
        world.eventually(lambda: pid.exists() and pid.read_text())
        if keeper_too:
            landing.send_signal(signal.SIGSTOP)
            psutil.Process(int((scratch / "keeper").read_text())).kill()
        landing.kill()
    if keeper_too:
        assert not is_gone(pid)
        land(repo, "one")
    world.eventually(lambda: is_gone(pid))


def test_a_background_job_of_set_up_or_of_a_hook_holds_nobody_up(repo, scratch):
    job = f"sleep 600 & echo $! >>{scratch}/jobs"
    for name in ("post-merge", "post-checkout"):
        write(repo, {f".git/hooks/{name}": f"#!/bin/sh\n{job}\n"})
        (repo / ".git/hooks" / name).chmod(0o755)
    try:
        made = world.run("pcc-session", "create", "one", env={"PCC_WORKTREE_POST_CREATE": job})
        commit(world.checked_records(made.stdout)[0]["path"], {"a": ""})
        land(repo, "--test", "true", "one")
        assert all(processes.identify(int(pid)) for pid in (scratch / "jobs").read_text().split())
    finally:
        world.run("sh", "-c", "kill $(cat jobs)", cwd=scratch, status=None)


def test_tests_see_every_file_though_the_main_checkout_is_sparse(repo):
    commit(repo, {"web/page": "ok\n", "api/route": "ok\n"})
    workspace(repo, "good", {"web/other": "ok\n"})
    workspace(repo, "broken", {"api/route": "bad\n"})
    git(repo, "sparse-checkout", "set", "web")
    done = land(repo, "--test", "! grep -r bad web api", "good", "broken", status=1)
    assert statuses(done) == GOOD_THEN_BROKEN
    assert not (repo / "api").exists()


def test_what_a_test_does_to_a_submodule_is_undone(repo, scratch):
    library = world.make_repo(scratch / "library", {"flag": "off\n", ".gitignore": "built\n"})
    git(repo, "submodule", "add", "-q", library, "lib")
    commit(repo, {})
    workspace(repo, "good", {"check": "echo on >lib/flag; touch lib/new lib/built"})
    workspace(repo, "broken", {"needs": "grep on lib/flag || ls lib/new || ls lib/built"})
    test = "if [ -e needs ]; then sh needs; else sh check; fi"
    assert statuses(land(repo, "--test", test, "good", "broken", status=1)) == GOOD_THEN_BROKEN


def test_a_log_keeps_its_start_and_its_end(repo):
    workspace(repo, "one", {"a": ""})
    test = "echo the start; yes 'some more output' | head -c 200000000; echo; echo the end; false"
    [done] = land(repo, "--test", test, "one", status=1)
    log = Path(done["log"]).read_text()
    assert len(log) < 5_000_000
    assert log.startswith("the start\n")
    assert "bytes are left out here" in log
    assert done["output"].endswith("the end")
    assert "Broken pipe" not in log
