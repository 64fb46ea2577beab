"""Sharing work out: over plans and phases, over providers, and over boxes that were made ahead."""

import json
import os
import time
from pathlib import Path

import pytest

from pcc_common.errors import UsageError
from pcc_task.box import pool
from pcc_task.planning import plans
from pcc_task.state.spec import BoxNeeds
from support import world
from task import driving

PLAN = "# Plan\n## Phase 1: Base\n## Phase 2: Login\n## Phase 3: Search\n"


def test_several_phases_are_one_task_or_one_each(scratch):
    world.write(scratch, {"PLAN.md": PLAN})
    asked = (None, (), "3, 1", str(scratch), str(scratch))

    assert 'Do only "Phase 3: Search" and then "Phase 1: Base" of' in plans.single(*asked).text
    search, base = plans.apart(*asked)
    assert (search.title, base.title) == ("Phase 3: Search", "Phase 1: Base")
    assert base.text.startswith(f'{PLAN}\n\nDo only "Phase 1: Base" of')
    with pytest.raises(UsageError, match="no phase 4"):
        plans.apart(None, (), "1,4", *asked[3:])
    with pytest.raises(UsageError, match="--each needs plans"):
        plans.apart("Go", (), None, *asked[3:])


def test_each_plan_is_a_task_and_the_providers_take_turns(repo, boxes):
    world.write(repo, {"plans/a.md": "# Login\n", "plans/b.md": "# Search\n"})
    files = ("--prompt-file", "plans/a.md", "--prompt-file", "plans/b.md", "--each")
    run = ("parallel-cc", "sandbox-run-multi", "--prompt", "Use TDD", "--command", "cat >heard")
    ended = world.records(*run, *files, "--provider", "native,e2b", status=3)

    login, search = sorted(ended, key=lambda task: task["name"])
    assert (login["name"], login["provider"]) == ("login", "native")
    assert Path(login["path"], "heard").read_text() == "Use TDD\n\n# Login\n"
    assert search["name"] == "search"
    assert "E2B_API_KEY is not set" in search["reason"]


def test_a_list_names_providers_and_the_estimate_points_to_a_cheaper_one(repo, boxes):
    rates = {"PCC_BUDGET_BOX_RATES": '{"e2b": 0.5, "native": 0}'}
    listed = [{"prompt": "a", "provider": name} for name in ("e2b", "native", "e2b")]
    run = ("pcc-task", "run", "--estimate", "--command", "true", "-")

    found = world.records(*run, stdin=json.dumps(listed), env=rates)
    assert [(e["provider"], e["tasks"], e["worst_usd"], e["cheaper_provider"]) for e in found] == [
        ("e2b", 2, 2, "native"),
        ("native", 1, 0, None),
    ]
    assert "line 1: there is no such provider" in (
        world.run(*run, stdin='{"prompt": "a", "provider": []}', status=2).stderr
    )
    assert "'e2bb'" in world.run(*run, "--provider", "native,e2bb", stdin="a", status=2).stderr


def test_a_waiting_box_serves_one_task_and_the_next_gets_a_new_one(repo, boxes):
    create = ("pcc-sandbox", "create", "--label", "pool=warm", "--timeout", "5m")
    (box,) = world.records(*create)
    world.run("pcc-sandbox", "exec", "--shell", box["id"], "--", 'echo ready >"$HOME/tool"')
    world.run("pcc-sandbox", "pause", box["id"])
    agent = 'cat "$HOME/tool" || echo bare'
    run = ("pcc-task", "run", "--pool", "warm", "--task", "a", "--task", "b", "--command", agent)
    began, ended = time.time(), world.records(*run)

    assert {(task["box"] == box["id"], task["summary"]) for task in ended} == {
        (True, "ready"),
        (False, "bare"),
    }
    assert [task.timeout for task in driving.rows() if task.box_since > began] == [3600, 3600]
    assert not os.listdir(Path(os.environ["PCC_HOME"], "boxes"))


@pytest.mark.parametrize(
    ("network", "needs", "hosts", "fits"),
    [
        ("open", BoxNeeds(), ["a.test"], True),
        ("open", BoxNeeds(no_network=True), [], False),
        ("open", BoxNeeds("e2b"), [], False),
        ("none", BoxNeeds(), ["a.test"], False),
        ("none", BoxNeeds("auto", no_network=True), ["a.test"], True),
        ("allow_list", BoxNeeds(), ["A.test"], True),
        ("allow_list", BoxNeeds(allow_hosts=("b.test",)), ["a.test"], False),
    ],
)
def test_a_waiting_box_must_have_the_network_and_provider_asked_for(network, needs, hosts, fits):
    box = {"state": "paused", "provider": "native", "labels": {}, "allowed_hosts": ["a.test"]}
    assert pool._fits(box | {"network": network}, needs, hosts) == fits
