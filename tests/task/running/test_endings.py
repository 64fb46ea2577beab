"""However a task ends, its work comes home."""

import os
import signal
import time
from pathlib import Path

import pytest

from pcc_task.running import runner
from support import world
from task import driving
from task.driving import GATE

pytestmark = pytest.mark.usefixtures("boxes", "repo")

HALF = f"echo run >> runs.txt; {GATE}; echo late > late.txt"


def committed(task):
    return world.git(".", "diff", "--name-only", "main", task["commit"]).split()


def test_on_a_timeout_partial_work_comes_home_after_two_warnings():
    agent = "trap 'echo bye > last.txt; exit 0' TERM; echo half > half.txt; sleep 600 & wait"
    # It outlives the lifetime that boxes get by default.
    task, said = driving.run(agent, "--timeout", "6", status=1, env={"PCC_SANDBOX_TIMEOUT": "1"})

    assert (task["status"], committed(task)) == ("timeout", ["half.txt", "last.txt"])
    assert "Terminated" not in said
    assert "3s of its timeout of 6s is used" in said
    assert "5s of its timeout of 6s is used" in said
    assert "timeout" in driving.hold(task["name"])


def test_a_failed_task_keeps_its_work_and_does_not_land():
    task, _ = driving.run("echo half > half.txt; exit 124", status=1)

    assert (task["status"], task["exit_code"], committed(task)) == ("failed", 124, ["half.txt"])
    (landing,) = world.records("pcc-merge", "land", "--no-test", task["name"], status=1)
    assert "its task ended as failed" in landing["reason"]
    assert not Path("half.txt").exists()


def test_ctrl_c_brings_the_work_home_first():
    child = driving.start("--prompt", "x", "--command", HALF, start_new_session=True)
    driving.until_waiting("x")
    assert "still running" in driving.hold("x")
    (early,) = world.records("pcc-merge", "land", "--accept", "--no-test", "x", status=1)
    assert (early["code"], "pcc task wait x" in early["reason"]) == ("held", True)
    os.killpg(child.pid, signal.SIGINT)

    (task,) = world.checked_records(child.communicate()[0])
    assert (child.returncode, task["status"], committed(task)) == (1, "killed", ["runs.txt"])


def test_when_the_terminal_closes_the_task_goes_on_and_spares_a_workspace_in_use():
    child = driving.start("--prompt", "x", "--command", HALF, start_new_session=True)
    running = driving.until_waiting("x")
    os.killpg(child.pid, signal.SIGHUP)
    child.communicate()
    world.write("../repo-worktrees/x", {"runs.txt": "mine\n"})
    driving.open_gate(running)
    world.eventually(lambda: driving.rows()[0].ended_at, 180)

    (task,) = world.records("pcc-task", "wait", "--all")
    assert (task["status"], committed(task)) == ("succeeded", ["late.txt", "runs.txt"])
    assert task["name"] == "x-2"
    assert Path("../repo-worktrees/x/runs.txt").read_text() == "mine\n"
    assert world.records("pcc-task", "wait", "--all") == []


def test_wait_finishes_a_task_whose_runner_is_killed_at_every_stage():
    driving.run(HALF, "--detach", prompt="x")
    batch = driving.row("x").batch
    moments = (
        lambda: Path("../repo-worktrees/x").exists() or driving.row("x").box,
        lambda: driving.row("x").stage != "preparing",
        lambda: driving.row("x").agent_since,
        lambda: "waiting" in driving.said("x"),
        lambda: driving.row("x").stage not in ("uploading", "working"),
        lambda: driving.row("x").tip,
        lambda: driving.row("x").stage in ("closing", None),
    )
    for number, moment in enumerate(moments):
        world.eventually(moment, 180)
        driving.crash(children=number % 2 == 1)
        if number == 3:
            driving.open_gate(driving.row("x"))
        if moment is not moments[-1]:
            runner.launch(batch)

    (task,) = world.records("pcc-task", "wait", "x")
    assert (task["status"], committed(task)) == ("succeeded", ["late.txt", "runs.txt"])
    assert Path(task["path"], "runs.txt").read_text() == "run\n"
    assert driving.said(task["name"]).count("waiting") == 1
    # A `kill` that is itself killed once the box is gone leaves it to be found as expired.
    (box,) = world.records("pcc-sandbox", "list", "--all")
    assert box["ended_at"] and not box["kept_in"] and not os.listdir("../pcc/boxes")
    assert world.git(".", "branch", "--format=%(refname:short)").split() == ["main", "x"]


@pytest.mark.heavy
def test_with_no_runner_the_box_stops_the_agent_and_the_work_outlives_even_the_box():
    world.run("parallel-cc", "config", "set", "--global", "task.grace", "20")
    driving.run(HALF, "--detach", "--timeout", "5", prompt="x")
    running = driving.until_waiting("x")
    driving.crash()
    state = ("pcc-sandbox", "show", running.box, "--field", "state")
    world.eventually(lambda: time.sleep(2) or world.run(*state).stdout == "expired\n", 180)

    (task,) = world.records("pcc-task", "wait", running.box, status=1)
    assert (task["status"], committed(task)) == ("timeout", ["runs.txt"])


def test_a_box_whose_work_cannot_be_fetched_is_kept_until_it_can():
    task, said = driving.run("echo work > work.txt; chmod 0 work.txt", prompt="x", status=3)

    assert (task["status"], task["stage"], task["commit"]) == ("failed", "collecting", None)
    assert f"The box {task['box']} is kept. Try again with `pcc task wait x`" in said
    assert driving.hold("x")

    driving.in_box(driving.row("x"), "chmod 644 repo/work.txt")
    (task,) = world.records("pcc-task", "wait", "x")
    assert (task["status"], committed(task), driving.hold("x")) == ("succeeded", ["work.txt"], None)


def test_kill_force_gives_up_a_kept_box(scratch):
    driving.run("cd .. && rm -rf repo", prompt="x", status=3)

    (task,) = world.records("pcc-task", "kill", "--force", "x")
    assert (task["status"], task["stage"]) == ("killed", None)
    assert not os.listdir(scratch / "pcc/boxes")


def test_a_workspace_that_was_rebased_and_has_other_changes_still_gets_the_result():
    driving.run(HALF, "--detach", prompt="x")
    running = driving.until_waiting("x")
    world.commit(".", {"newer.txt": "newer\n"})
    world.run("pcc-merge", "rebase", "x")
    world.write("../repo-worktrees/x", {"README.md": "mine\n"})
    driving.open_gate(running)

    (task,) = world.records("pcc-task", "wait", "x")
    assert (task["name"], task["files"]) == ("x", 2)
    assert world.git(task["path"], "status", "--porcelain") == " M README.md"
    assert world.git(task["path"], "rev-parse", "HEAD^") == running.base


def test_a_result_does_not_overwrite_what_a_clean_filter_hides():
    world.git(".", "config", "filter.strip.clean", "grep -v ^out:")
    world.commit(".", {".gitattributes": "late.txt filter=strip\n", "late.txt": "cell\n"})
    driving.run(HALF, "--detach", prompt="x")
    running = driving.until_waiting("x")
    notebook = Path("../repo-worktrees/x/late.txt")
    notebook.write_text("cell\nout: 42\n")
    world.git(notebook.parent, "add", "-A")
    driving.open_gate(running)

    (task,) = world.records("pcc-task", "wait", running.id)
    assert notebook.read_text() == "cell\nout: 42\n"
    assert Path(task["path"], "late.txt").read_text() == "late\n"
