import os

import pytest

from board.running import Board
from support import merging, world
from support.forge import Forge


def test_a_message_comes_from_the_person_even_if_an_agent_started_the_board(repo, agents):
    here = agents.start(repo, "here")
    with Board(repo, env=os.environ | {"PARALLEL_CC_SESSION_ID": here["id"]}) as board:
        said = board.act("message", subject="all", text="--\r\nHalt")["message"]
        assert said.startswith("Sent to here. It waits for here: no hook")
        assert "is empty" in board.act("message", 400, subject=here["id"], text=" ")["message"]
        (message,) = world.records("pcc-session", "inbox", "--session", "here")
        assert (message["text"], message["from"]) == ("--\nHalt", None)

        board.act("stop", 400)
        assert "so that still runs" in board.act("stop", subject=here["id"])["message"]
        assert agents.processes["here"].poll() is None
        assert board.act("stop", subject=here["id"])["message"] == "here had already ended."
        assert world.records("pcc-session", "list") == []
        board.act("message", 409, subject="all", text="Anyone?")


def test_a_landing_that_fails_says_why_and_moves_nothing(repo, board):
    path = merging.workspace(repo, "auth", {"auth.py": "pass\n"})
    world.write(path, {"later.py": "pass\n"})
    before = world.git(repo, "rev-parse", "main")
    world.run("parallel-cc", "config", "set", "--global", "land.test", "echo 3 broke; false")
    refusal = board.act("land", 409, subject="auth", commit="-Add the rest")
    assert "3 broke" in refusal["output"]
    assert world.git(repo, "rev-parse", "main") == before

    assert "auth landed on main" in board.act("land", subject="auth", **{"no-test": ""})["message"]
    assert merging.subjects(repo) == ["-Add the rest"]
    assert (repo / "later.py").exists()
    (landed,) = world.records("pcc-session", "workspaces", "--all", "auth")
    assert "auth has landed" in board.act("discard", subject=landed["id"])["message"]


@pytest.fixture
def forge(repo):
    with Forge(repo) as running:
        yield running


def test_a_landing_by_pull_request_is_no_failure(repo, forge, board):
    world.run("pcc", "config", "set", "land.via", "pr")
    path = merging.workspace(repo, "auth", {"auth.py": "pass\n"})
    untested, ticked = {"no-test": ""}, {"ready:auth": world.git(path, "rev-parse", "HEAD")}
    assert "has a pull request: #1" in board.act("land", subject="auth", **untested)["message"]
    assert "has a pull request: #1" in board.act("land-ready", **ticked, **untested)["message"]
