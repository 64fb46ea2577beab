"""Each test runs the recipe of docs/recipes.md that has its name."""

import os
import re
import subprocess

import pytest

from manual.examples import parked
from support import boxes, model, world

SECTIONS = re.findall(
    r"(?ms)^## (.*?)$.*?^```sh\n(.*?)^```", (world.ROOT / "docs/recipes.md").read_text()
)
RECIPES = {"test_" + "_".join(re.findall(r"\w+", title.lower())): text for title, text in SECTIONS}
MAKEFILE = "test:\n\tmkdir -p reports && cat *.py > reports/tested\n"


@pytest.fixture
def recipe(request, repo):
    world.needs("jq")
    world.needs("make")
    files = {"Makefile": MAKEFILE, ".gitignore": "reports/\n", "user.py": "class User: ...\n"}
    world.commit(repo, files, "Add the user")
    return ["sh", "-ec", RECIPES[request.node.name]]


def test_no_recipe_is_without_its_test():
    assert len(RECIPES) > 1
    assert RECIPES.keys() <= globals().keys()


def test_is_anyone_else_on_my_files(recipe, repo, agents):
    agents.start(repo, "me")
    agents.start(repo, "auth")
    world.run("pcc-claim", "add", "--session", "auth", "*.py")
    assert world.run(*recipe).stdout == ""
    world.write(repo, {"user.py": "mine\n"})
    assert world.run(*recipe, status=1).stdout == "auth\n"


def test_reserve_what_a_refactoring_will_touch(recipe, repo, agents):
    agents.start(repo, "me")
    assert [(c["path"], c["mode"]) for c in world.records(*recipe)] == [("user.py", "exclusive")]


def test_tell_the_other_agents_what_just_went_in(recipe, repo, agents):
    agents.start(repo, "me")
    agents.start(repo, "auth")
    world.run(*recipe)
    [message] = world.records("pcc-session", "inbox", "--session", "auth")
    assert message["text"].strip() == "Now on main: Add the user"


def test_land_what_is_in_no_conflict(recipe, repo):
    parked(repo, "one", {"user.py": "one = 1\n"})
    parked(repo, "other", {"user.py": "other = 2\n"})
    parked(repo, "free", {"free.py": "free = 3\n"})
    assert [(r["name"], r["status"]) for r in world.records(*recipe)] == [("free", "landed")]
    assert (repo / "free.py").exists()


def test_keep_parked_work_on_top_of_what_has_merged(recipe, repo):
    behind = parked(repo, "behind", {"behind.py": "\n"})
    parked(repo, "first", {"first.py": "\n"})
    world.run(*recipe)
    world.git(repo, "merge", "first")
    assert [(r["name"], r["status"]) for r in world.records(*recipe)] == [("behind", "rebased")]
    assert (behind / "first.py").exists()


def test_turn_each_todo_into_a_task(recipe, repo, native):
    world.needs_npm("claude")
    world.commit(repo, {"search.py": "# TODO: add search\n"})
    with model.Model(model.tool("Bash", command="echo 'def search(): ...' > search.py")) as agent:
        env = agent.environment() | {"PATH": f"{world.NODE_COMMANDS}:{os.environ['PATH']}"}
        [landing] = world.records(*recipe, env=env)
    assert "search.py:1:# TODO: add search" in agent.heard
    assert landing["status"] == "landed"
    assert (repo / "search.py").read_text() == "def search(): ...\n"


def test_run_a_codemod_that_you_do_not_trust(recipe, repo, native):
    world.commit(repo, {"tools/codemod.sh": "echo 'class Account: ...' > user.py\n"})
    assert "+class Account" in world.run(*recipe).stdout
    assert (repo / "user.py").read_text() == "class User: ...\n"


def test_test_uncommitted_work_in_a_box(recipe, repo, native):
    world.write(repo, {"user.py": "uncommitted\n"})
    world.run(*recipe)
    assert (repo / "reports/tested").read_text() == "uncommitted\n"
    assert boxes.ask("list") == []


def test_wait_for_a_person_s_word(recipe):
    with subprocess.Popen(recipe, stdout=subprocess.PIPE, text=True) as waiting:
        [review] = world.eventually(lambda: world.records("pcc-review", "list"))
        world.run("pcc-review", "submit", review["id"], "--text", "Make the button blue")
        assert waiting.communicate()[0] == "Make the button blue\n"
    assert waiting.returncode == 0


def test_clear_away_what_is_parked(recipe, repo, agents):
    agents.start(repo, "live", "--worktree")
    path = parked(repo, "spike", {"spike.py": "idea\n"})
    assert [workspace["name"] for workspace in world.records(*recipe)] == ["spike"]
    assert not path.exists()
    world.run("pcc-session", "restore", "spike")
    assert (path / "spike.py").read_text() == "idea\n"
