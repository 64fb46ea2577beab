import json
import os
import subprocess

from board.running import Board
from support import merging, world


def test_a_message_comes_from_the_person_even_if_an_agent_started_the_board(repo, agents):
    here = agents.start(repo, "here")
    with Board(repo, env=os.environ | {"PARALLEL_CC_SESSION_ID": here["id"]}) as board:
        assert board.act("message", subject="all", text="--\r\nHalt")["message"] == "Sent to here."
        assert "is empty" in board.act("message", 400, subject=here["id"], text=" ")["message"]
        (message,) = world.records("pcc-session", "inbox", "--session", "here")
        assert (message["text"], message["from"]) == ("--\nHalt", None)

        board.act("stop", 400)
        board.act("stop", subject=here["id"])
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


def test_a_box_that_waits_for_the_person_is_handed_back(repo, board):
    world.needs("bwrap")
    native = {"PCC_NATIVE_ISOLATION": "bubblewrap"}
    world.run("pcc-sandbox", "create", "--provider", "native", "--name", "web", env=native)
    try:
        argv = ["pcc-sandbox", "takeover", "web", "--reason", "Sign in for me"]
        with subprocess.Popen(argv, stdout=subprocess.PIPE) as agent:
            try:
                board.shows("Sign in for me")
            finally:
                board.act("handback", subject="web", note="Signed in")
            assert json.loads(agent.stdout.readlines()[-1])["note"] == "Signed in"
        board.shows("Nobody is waiting")
    finally:
        world.run("pcc-sandbox", "kill", "web")
