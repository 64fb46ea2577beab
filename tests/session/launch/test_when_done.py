import signal
import subprocess

from support import world
from support.forge import Forge

COMMIT = "echo new >new.txt && git add new.txt && git commit -qm 'Add new'"


def launch(name, agent, when_done, **options):
    run = ("pcc-session", "run", "--worktree", "--name", name, "--", "sh", "-c", agent)
    return world.run(*run, env={"PCC_WORKTREE_WHEN_DONE": when_done}, **options)


def test_finished_work_becomes_a_pull_request_by_itself(repo):
    with Forge(repo) as forge:
        assert launch("auth", COMMIT, "pcc-merge pr").stdout == ""
    assert [(pull["headRefName"], pull["title"]) for pull in forge.pulls] == [("auth", "Add new")]


def test_finished_work_lands_by_itself(repo):
    launch("auth", COMMIT, 'pcc-merge land --no-test "$PCC_WORKSPACE"')
    assert world.git(repo, "show", "main:new.txt") == "new"


def test_work_that_is_empty_uncommitted_or_failed_is_not_finished(repo, scratch):
    note = f"touch '{scratch}/ran'"
    launch("empty", "true", note)
    assert "has 1 uncommitted file" in launch("loose", f"{COMMIT}; touch more", note).stderr
    launch("failed", f"{COMMIT}; exit 4", note, status=4)
    assert not (scratch / "ran").exists()


def test_the_command_can_be_stopped_and_the_status_stays_the_agents(repo, scratch):
    hangs = f"touch {scratch}/$PCC_WORKSPACE; exec sleep 600"
    world.run("parallel-cc", "config", "set", "worktree.whenDone", hangs)
    run = ["pcc-session", "run", "--worktree", "--name", "auth", "--", "sh", "-c", COMMIT]
    with subprocess.Popen(run, stderr=subprocess.PIPE, text=True) as launcher:
        world.eventually((scratch / "auth").exists)
        launcher.send_signal(signal.SIGTERM)
        assert "worktree.whenDone ended with status" in launcher.stderr.read()
    assert launcher.returncode == 0
