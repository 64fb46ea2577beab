"""Reading which tasks come after which, and refusing a plan that could never finish."""

import json
from contextlib import closing

import pytest

from pcc_common.errors import UsageError
from pcc_common.state import store
from pcc_task.planning import ordering, task_lists
from pcc_task.state import tasks
from support import world
from task import driving


def rounds(scratch, content):
    world.write(scratch, {"plan": content})
    prompts = task_lists.listed("plan")
    with closing(store.connect()) as db:
        order = ordering.resolve(db.require(tasks.SCHEMA), "repo", prompts)
    return [[prompts[index].text for index in each] for each in order.rounds]


@pytest.mark.parametrize(
    "content",
    [
        "- Page (after: api, db)\n- API (name: api)\n- Tables (name: db)\n",
        "Page [After: `api` and `db`]\r\nAPI  (Name: api).\r\nTables *(name: db)*\r\n",
        "- Page (name: p; after: api) (after: db)\n- API\n- Tables (name = db)\n- [x] Old\n",
        "1. Page (after: 2, #3, 4, old)\n2. API\n3. Tables\n4. [x] Done\n5. [x] Old (name: old)\n",
        "- Page\n  (after: api,\n  db)\n- API (name: api)\n- Tables (name: db)\n",
        "- Page (after: API, Tables)\n- API\n- Tables\n",
        '{"prompt": "Page", "after": ["a", "t"]}\n{"prompt": "API", "name": "a", "after": null}\n'
        '{"prompt": "Tables", "name": "t", "after": []}',
        '[{"prompt": "Page", "after": "api, tables"}, "API", "Tables"]',
    ],
)
def test_the_order_is_read_as_people_write_it(scratch, content):
    assert rounds(scratch, content) == [["API", "Tables"], ["Page"]]


def test_a_prompts_own_words_stay_text_and_a_likely_slip_is_pointed_out(scratch, capsys):
    texts = ["Add greet(name: str)", "Show it (after login)", "Fix\nAfter: 200\nafter: api"]
    texts.append("Do this (after: 1) today")
    plan = "".join(f"- {text}\n".replace("\nA", "\n  A").replace("\na", "\n  a") for text in texts)

    assert rounds(scratch, f"{plan}- API (name: api)\n") == [[*texts, "API"]]
    assert capsys.readouterr().err.count("will not wait for") == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("- A (name: a; after: b)\n- B (name: b; after: a)\n", "circle: a after b after a"),
        ("- A (name: a; after: a)\n", "circle: a after a"),
        ("- A (name: api)\n- B (after: apj)\n", "'apj', which is the name of no task.*names api"),
        ("- A (name: a)\n- B (name: a)\n", "the name a is used twice"),
        ("- Same\n- Same\n- B (after: same)\n", "could mean several"),
        ("1. A\n1. B (after: 1)\n", "several items have the number 1"),
        ('{"prompt": "a", "after": [1]}', 'line 1: "after" must be a list of names'),
    ],
)
def test_a_plan_that_cannot_finish_is_refused(scratch, content, cause):
    with pytest.raises(UsageError, match=cause):
        rounds(scratch, content)


def test_an_estimate_shows_the_order_and_an_unknown_key_gets_a_warning(boxes, repo):
    plan = json.dumps([{"prompt": "B", "after": ["a"], "needs": 1}, {"prompt": "A", "name": "a"}])
    done = world.run("pcc-task", "run", "--estimate", "-", stdin=plan)
    assert world.checked_records(done.stdout)[0]["order"] == [["a"], ["b"]]
    assert "entry 1: the key 'needs' is ignored" in done.stderr

    world.write(repo, {"PLAN.md": "## Phase 1\n## Phase 2\n## Phase 3\n"})
    phases = ("--each", "--chain", "--focus-phase", "1,3")
    (found,) = world.records("pcc-task", "run", "--estimate", *phases)
    assert found["order"] == [["phase-1"], ["phase-3"]]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--land"], "needs a test command"),
        (["--land", "--test", "pytset -q"], "runs pytset, which is not on PATH"),
        (["--land", "--test", "echo 'open"], "not valid sh"),
        (["--land", "--test", "true", "--provider", "e2b"], "E2B_API_KEY"),
        (["--repair", "1"], "are for --land"),
        (["--after", "nobody"], "the name of no task"),
    ],
)
def test_what_would_fail_an_hour_later_is_refused_at_once(boxes, repo, flags, cause):
    done = world.run("pcc-task", "run", "--prompt=x", "--command=true", *flags, status=None)

    assert done.returncode in (2, 3)
    assert cause in done.stderr
    assert driving.rows() == []
