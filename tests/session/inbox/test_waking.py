"""Who may wake an idle agent, how often, and what a sender is told when it cannot be woken."""

import json
import os
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from pcc_common import waking
from support import world
from support.real_agents import KINDS, Claude, Codex
from support.tmux import Tmux
from support.world import records, run


def send(text, *flags, **options):
    (sent,) = records("pcc-session", "send", "--to=auth", *flags, text, **options)
    return sent["waits_because"] or sent["delivery"]


def is_idle():
    return any(
        (s["name"], s["shown_status"]) == ("auth", "idle") for s in records("pcc-session", "list")
    )


def hears(agent, text):
    world.eventually(lambda: any(text in str(request) for request in agent.model.requests[-3:]))
    world.eventually(is_idle)


@contextmanager
def on_a_terminal(agent, repo, scratch, *flags):
    with agent, Tmux(scratch, agent.settle_in(repo) | {"IS_SANDBOX": "1"}) as tmux:
        launch = ("pcc-session", "run", "--worktree", "--name=auth", "--", agent.name, *flags)
        yield tmux, tmux.open(repo, *launch)


@pytest.mark.heavy
def test_peers_wake_an_agent_only_so_often_and_a_person_always_does(repo, scratch, agents):
    peer = {"PARALLEL_CC_SESSION_ID": agents.start(scratch / "repo", "peer", "--worktree")["id"]}
    with on_a_terminal(agent := Claude(scratch), repo, scratch, "Begin") as (tmux, pane):
        hears(agent, "Begin")
        for number in range(waking.MOST_IN_A_ROW):
            assert send(f"Round {number}", "--wake", env=peer) == "woken"
            hears(agent, f"Round {number}")
        assert "10 times in a row" in send("One more", "--wake", env=peer)
        own = {"PARALLEL_CC_SESSION_ID": records("pcc-session", "show", "auth")[0]["id"]}
        assert "10 times in a row" in send("I am a person", "--no-session", env=own)
        assert "not to be woken" in send("No hurry", "--no-wake")

        (review,) = records("pcc-review", "request", "--session=auth", "--what=Try it")
        run("pcc-review", "submit", review["id"], "--text=Too wide")
        hears(agent, f"Your review {review['id']} has been answered")
        assert "One more" in agent.model.heard
        assert send("Again", "--wake", env=peer) == "woken"
        hears(agent, "Again")

        home = f"{repo}-worktrees/auth"
        tmux.open(home, "pcc-session", "send", "--to=auth", "From its checkout")
        hears(agent, "outside any session:\\n> From its checkout")

        world.commit(home, {"same.txt": "ours\n"})
        world.commit(repo, {"same.txt": "theirs\n"})
        run("pcc", "land", "auth", "--no-test", status=1)
        hears(agent, "auth did not land on main")
        run("pcc-task", "repair", "auth", "--command=false")
        hears(agent, "<<<<<<< main")
        assert "Round 0" not in tmux.screen(pane), "only pcc's own line is ever a prompt"


def test_claude_code_that_skips_permissions_is_woken_by_a_person_but_no_peer(repo, scratch, agents):
    agents.start(repo, "peer", "--worktree")
    settings = json.dumps({"skipDangerousModePermissionPrompt": True})
    world.write(Path.home(), {".claude/settings.json": settings})
    flag = "--dangerously-skip-permissions"
    with on_a_terminal(agent := Claude(scratch), repo, scratch, flag) as (tmux, pane):
        tmux.wait_for(pane, "bypass permissions on")
        world.eventually(lambda: list(Path(os.environ["PCC_HOME"]).glob("run/s*/wake-channel")))
        for text in ("Before its first prompt", "After it"):
            assert "no peer may" in send("Pears", "--session=peer", "--wake")
            assert send(text) == "woken"
            hears(agent, text)
        (kept,) = Path(os.environ["PCC_HOME"]).glob("run/s*/wake-channel")
        token = json.loads(kept.read_text())["channel"]["token"]
        assert kept.stat().st_mode & 0o077 == 0
        for file in Path(os.environ["PCC_HOME"]).glob("state.db*"):
            assert token.encode() not in file.read_bytes()


def test_codex_is_woken_before_its_first_prompt(repo, scratch):
    with on_a_terminal(agent := Codex(scratch), repo, scratch) as (tmux, pane):
        tmux.wait_for(pane, "Ask Codex")
        world.eventually(lambda: send("Plums") == "woken")
        hears(agent, "Plums")


@pytest.mark.heavy
@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_an_agent_that_was_interrupted_is_idle_and_can_be_woken(kind, repo, scratch):
    is_thinking, may_answer = threading.Event(), threading.Event()

    def slowly(request):
        is_thinking.set()
        if "Plums" not in str(request):
            may_answer.wait(120)
        return "done"

    agent = kind(scratch, slowly)
    agent.model.server.handle_error = lambda *_: None
    with on_a_terminal(agent, repo, scratch, "Begin now") as (tmux, pane):
        assert is_thinking.wait(60)
        assert not is_idle()
        tmux("send-keys", "-t", pane, "Escape")
        world.eventually(is_idle, 30)
        world.eventually(lambda: send("Plums") == "woken", 30)
        hears(agent, "Plums")
        may_answer.set()


def test_the_sender_is_told_why_a_message_waits(repo, agents):
    run("pcc-session", "create", "auth")
    assert send("Plums") == "no agent is running there"
    session = agents.start(f"{repo}-worktrees/auth", "auth", "--here")
    assert send("Pears") == "no hook of its agent has reported yet"

    payload = {"hook_event_name": "SessionStart", "session_id": "talk", "cwd": session["path"]}
    env = {"PARALLEL_CC_SESSION_ID": session["id"]}
    run(world.ROOT / "hooks/pcc-hook", "start", "gemini", stdin=json.dumps(payload), env=env)
    told = run("pcc-session", "send", "--to=auth", "--table", "Figs").stderr
    assert "waits in the inbox of auth: Gemini CLI can be woken only in tmux." in told
    inbox = records("pcc-session", "inbox", "--session=auth")
    assert [event["text"] for event in inbox] == ["Plums", "Pears", "Figs"]
