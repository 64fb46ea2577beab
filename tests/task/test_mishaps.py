"""What a task keeps on record, and faults that come from outside it."""

import os

import pytest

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
