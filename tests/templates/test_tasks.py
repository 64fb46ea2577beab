"""A task with a template."""

import os
from pathlib import Path

import pytest

from support import world
from task import driving
from templates import projects

pytestmark = pytest.mark.usefixtures("marked", "native")


def changed(repo, task, base="main"):
    return world.git(repo, "diff", "--name-only", base, task["commit"]).split("\n")


def test_what_set_up_makes_is_never_committed_and_the_agents_work_always_is(repo):
    projects.own_template(
        "busy",
        """
        lockFiles = "deps.lock"
        setup = "mkdir 'deps [x]' src; touch 'deps [x]/a' src/made a/nested; echo x >>deps.lock"
        postSetup = "mkdir out; cp source.txt out/built; cp source.txt 'b *'; echo x >>README.md"
        """,
    )
    world.commit(repo, {"src/own": "", "a/deps.lock": ""})
    agent = """
        test -f out/built && test -f src/made && test "$(cat README.md deps.lock)" = "hello\none" &&
        echo x | tee 'deps [x]/a' 'deps [x]/b' a/nested out/more src/own src/new 'b c' &&
        git add -A && git commit -qm All
    """

    task, said = driving.run(agent, "--template", "busy")

    assert changed(repo, task) == ["b c", "src/new", "src/own"]
    assert "were put back: README.md" in said


def test_the_lock_files_are_those_of_the_tasks_base_and_secrets_come_after_set_up(repo):
    world.git(repo, "branch", "old")
    world.commit(repo, {"deps.lock": "two\n"})
    flags = ("--template", "marked", "--base", "old", "--secret", "MY_SECRET", "--prompt", "Look")
    run = ("parallel-cc", "sandbox-run", *flags, "--command", "cat my*/lock my*/secret >seen")

    (task,) = world.records(*run, env={"MY_SECRET": "dummy-secret"})

    assert Path(task["path"], "seen").read_text() == "one\n\n"


def test_a_set_up_that_is_given_credentials_is_not_cached(repo, scratch):
    flags = ("--template", "marked", "--secret", "NPM_TOKEN")
    agent = "grep -c dummy-token my*/secret >count"

    task, said = driving.run(agent, *flags, env={"NPM_TOKEN": "dummy-token"})

    assert changed(repo, task) == ["count"]
    assert "with no cache" in said
    assert not list(scratch.glob("pcc/box-cache/*"))


def test_a_wrong_name_starts_nothing_and_a_failed_set_up_runs_no_agent(repo):
    refused = world.run("pcc-task", "run", "--dry-run", "--template", "nope", status=2)
    assert "there is no template 'nope'. There are: marked, node-20" in refused.stderr
    assert not driving.rows()

    projects.own_template("bad", """postSetup = 'echo "refused $MY_SECRET"; false'""")
    flags = ("--template", "bad", "--secret", "MY_SECRET")
    task, said = driving.run("touch ran", *flags, env={"MY_SECRET": "dummy-secret"}, status=3)
    assert (task["status"], task["commit"]) == ("failed", None)
    assert "command 1 of postSetup" in task["reason"]
    assert "refused ***" in said


def test_a_task_can_be_killed_during_set_up(repo):
    projects.own_template("slow", 'setup = "touch begun; sleep 600"')
    boxes = Path(os.environ["PCC_HOME"], "boxes")
    world.run("pcc-task", "run", "--dry-run", "--template", "slow", "--name", "t", "--detach")
    world.eventually(lambda: list(boxes.glob("*/work/repo/begun")))

    (task,) = world.records("pcc-task", "kill", "t")

    assert task["status"] == "killed"
    assert not list(boxes.iterdir())
