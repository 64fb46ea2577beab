"""What a task keeps on record, and faults that come from outside it."""

import os
from contextlib import closing

import pytest

from pcc_common.state import store
from pcc_task.box.job import Job
from pcc_task.running import stages
from pcc_task.state import tasks
from pcc_task.state.spec import SPEC, Access, Spec
from support import world
from task import driving
from task.driving import GATE

pytestmark = pytest.mark.usefixtures("repo", "boxes")


def test_a_task_records_its_identity_credentials_and_estimate_and_its_box_is_killed_under_it():
    os.environ["DEPLOY_TOKEN"] = "marker-of-a-secret"
    agent = "git commit -qm Mine --allow-empty; touch a; echo '{\"total_cost_usd\": 0.25}'"
    first, _ = driving.run(agent, "--secret", "DEPLOY_TOKEN")
    assert (first["git_user"], first["git_email"]) == ("Test Person", "test@example.com")
    assert world.git(".", "log", "-1", "--format=%an", f"{first['commit']}^") == "Test Person"
    assert (first["granted"], first["estimate_usd"]) == (["DEPLOY_TOKEN"], None)

    driving.run(GATE, "--detach", prompt="x")
    world.run("pcc-sandbox", "kill", driving.until_waiting("x").box)
    (second,) = world.records("pcc-task", "wait", "x", status=3)
    assert (second["status"], second["granted"], second["estimate_usd"]) == ("failed", [], 0.25)
    assert "its box was killed" in second["reason"]


def test_a_box_that_will_not_end_is_logged_and_hides_no_earlier_fault(repo):
    with closing(store.connect()) as db:
        spec = Spec("x", "none", 60, str(repo), Access("a", "a@example.com"))
        task = tasks.Task("t", f"{repo}/.git", "x", "b", "x", "none", tasks.RUNNING, 0)
        task = task._replace(box="box-unknown", stage=tasks.CLOSING, fault="the first fault")
        db.require(tasks.SCHEMA).insert("tasks", task._asdict())
        world.write(task.file(""), {SPEC: spec.dump()})
        stages.run(Job(db, task), resumed=False)

    assert (driving.row("x").status, driving.row("x").fault) == ("failed", "the first fault")
    tidying, verdict, _ = driving.said("x")
    assert tidying.startswith("Could not tidy up: ")
    assert verdict.startswith("Failed: the first fault")
