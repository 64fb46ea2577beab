"""A supervisor of the real Claude Code, killed and hindered at each point."""

import json
import os
import re
import signal
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from pcc_common.state import store
from support import world
from support.model import Model, tool

TOOLS = "mcp__plugin_pcc_parallel-cc__"


class Partner(Model):
    """Does what the latest prompt says, and can be held before any answer."""

    def __init__(self):
        super().__init__()
        self.hold_at, self.reads_reports, self.prompts = None, True, []
        self.is_held, self.let_go = threading.Event(), threading.Event()

    def answer(self, request):
        if not request.get("tools"):
            return "ok"
        self.requests.append(request)
        said = [message for message in request["messages"] if message["role"] != "system"]
        last = json.dumps(said[-1]["content"])
        is_prompt = bool(found := re.findall(r"DO:\w+|answered your review r-\w+", last))
        self.prompts += found[-1:]
        if self.hold_at == ("prompt" if is_prompt else "result"):
            self.hold_at = None
            self.is_held.set()
            self.let_go.wait(120)
            self.let_go.clear()
        if found[-1:] == ["DO:ask"]:
            return tool(TOOLS + "sandbox_review", what="Try it", waitSec=0)
        if is_prompt and found[-1].startswith("answered") and self.reads_reports:
            return tool(TOOLS + "sandbox_report", reportId=found[-1].split()[-1])
        return "done"

    def await_hold(self):
        assert self.is_held.wait(120)
        self.is_held.clear()

    @property
    def deliveries(self):
        return sum(prompt.startswith("answered") for prompt in self.prompts)


@pytest.fixture
def model(repo):
    with Partner() as partner:
        partner.server.handle_error = lambda *_: None
        environment = partner.environment()
        os.environ.clear()
        os.environ.update(environment)
        yield partner
        partner.let_go.set()
        world.run("pcc-task", "stop", "web", cwd=repo, status=None)


def task(*arguments, **options):
    return world.records("pcc-task", *arguments, **options)[0]


def start(prompt, *flags, **options):
    claude = world.needs_npm("claude")
    return task("start", "--cli", claude, "--name", "web", "--prompt", prompt, *flags, **options)


def kill(supervisor):
    """Only the supervisor: all that it started must end by itself."""
    process = psutil.Process(supervisor["pid"])
    family = [process, *process.children(recursive=True)]
    process.send_signal(signal.SIGKILL)

    def lives(member):
        with suppress(psutil.NoSuchProcess):
            return member.status() != psutil.STATUS_ZOMBIE

    world.eventually(lambda: not any(map(lives, family)))


def kill_in_turn(model, supervisor):
    model.await_hold()
    kill(supervisor)
    model.let_go.set()


@pytest.mark.heavy
def test_killed_at_each_point_it_loses_no_report_and_repeats_none_that_it_acknowledged(model):
    model.hold_at = "prompt"
    kill_in_turn(model, start("DO:ask"))
    asked = task("start", "web", "--wait")
    (review_id,) = asked["open_reviews"]

    kill(asked)
    assert task("status", "web", status=1)["state"] == "dead"
    world.run("pcc-review", "submit", review_id, "--text", "Too wide")
    assert world.records("pcc-review", "report", review_id)[0]["state"] == "submitted"

    for point, state in (("prompt", "delivered"), ("result", "read")):
        model.hold_at = point
        kill_in_turn(model, task("start", "web"))
        assert world.records("pcc-review", "show", review_id)[0]["state"] == state
        assert task("status", "web", status=1)["pending_reports"] == [review_id]

    # The turn has succeeded, and its receipt cannot be written.
    model.hold_at = "result"
    running = task("start", "web")
    model.await_hold()
    (agent,) = (c for c in psutil.Process(running["pid"]).children() if "-p" in c.cmdline())
    with store.connect().transaction():
        model.let_go.set()
        world.eventually(lambda: not agent.is_running())
        kill(running)

    done = task("start", "web", "--wait")
    assert (done["pending_reports"], model.deliveries) == ([], 4)
    assert [turn["status"] for turn in done["turns"]][-4:] == ["interrupted"] * 3 + ["succeeded"]
    kill(done)
    last = task("send", "--session", done["directory"], "--prompt", "/clear DO:rest", "--wait")
    assert (model.deliveries, model.prompts[-1]) == (4, "DO:rest")
    assert (last["id"], last["conversation_id"]) == (asked["id"], asked["conversation_id"])
    assert "Too wide" in model.heard


def test_prompts_and_reports_wait_for_the_turn_and_an_unread_report_stays_owed(model):
    model.hold_at, model.reads_reports = "result", False
    first = start("DO:ask", "--worktree")
    model.await_hold()
    (session,) = world.records("pcc-session", "list")
    assert (session["pid"], session["activity"]) == (first["pid"], "working")
    assert session["path"] == first["path"] != first["repo"]
    review_id = world.records("pcc-review", "list")[0]["id"]
    world.run("pcc-review", "submit", review_id, "--text", "Too wide")
    assert task("send", "web", "--prompt", "DO:rest")["queued"] == 1
    assert model.prompts == ["DO:ask"]
    model.let_go.set()
    ignored = task("status", "--session", first["directory"], "--wait", status=1)
    assert model.prompts[:3] == ["DO:ask", "DO:rest", f"answered your review {review_id}"]
    assert "did not read" in ignored["error"]
    assert ignored["pending_reports"] == [review_id]

    # Its empty workspace goes with the session, and comes back with it.
    world.run("pcc-session", "stop", "web")
    world.eventually(lambda: task("status", "web", status=None)["state"] == "stopped")
    assert not os.path.exists(first["path"])
    model.reads_reports = True
    task("start", "web")
    world.eventually(lambda: not task("status", "web", status=None)["pending_reports"], 120)

    model.hold_at = "prompt"
    world.run("pcc-session", "send", "--to", "web", "DO:more", cwd=first["repo"])
    model.await_hold()
    stopped = task("stop", "--session", first["directory"])
    assert (stopped["state"], stopped["turns"][-1]["status"]) == ("stopped", "stopped")
    assert world.records("pcc-session", "list") == []
    assert task("cleanup", env={"PCC_CLEANUP_RETENTION": "0"})["id"] == first["id"]
    assert not os.path.exists(first["directory"])


def test_a_peer_starts_a_turn_only_if_it_asks_to_wake(model, agents, repo):
    start("DO:nothing", "--wait")
    agents.start(repo, "peer", "--worktree")
    send = ("pcc-session", "send", "--session=peer", "--to=web")
    assert world.records(*send, "Plums")[0]["delivery"] == "waits"
    assert world.records(*send, "--wake", "Pears")[0]["delivery"] == "woken"
    world.eventually(lambda: "Pears" in model.heard)
    assert "Plums" in model.heard


def test_an_agent_that_opens_another_conversation_is_stopped(model, scratch):
    # No real agent does this today, so here is a program that does.
    init = '{\\"type\\":\\"system\\",\\"subtype\\":\\"init\\",\\"session_id\\":\\"$$\\"}'
    speech = '{"type":"assistant","message":{"content":[{"type":"text","text":"%s"}]}}'
    script = f"""#!/bin/sh
echo "{init}"
case $* in *--resume*) sleep 600 ;; esac
printf '{speech}\\n{{"type":"result"}}\\n' "$ANTHROPIC_API_KEY"
"""
    world.write(scratch, {"forgetful": script})
    (scratch / "forgetful").chmod(0o755)
    os.environ["ANTHROPIC_API_KEY"] = "dummy-but-long"
    first = task("start", "--cli", "../forgetful", "--name", "web", "--prompt", "Go", "--wait")
    assert first["summary"] == "***"
    assert "dummy-but-long" not in Path(first["log"]).read_text()
    lost = task("send", "web", "--prompt", "More", "--wait", status=1)
    assert (lost["state"], lost["conversation_id"]) == ("failed", first["conversation_id"])
    assert "opened another one" in lost["error"]
    assert world.records("pcc-session", "events", "--kind", "needs_you")


def test_a_conversation_that_holds_only_a_failed_prompt_is_not_replaced_either(model, scratch):
    script = """#!/bin/sh
case $* in *--resume*) exit 1 ;; esac
printf '{"type":"system","subtype":"init","session_id":"%s"}\\n' $$
exit 1
"""
    world.write(scratch, {"mute": script})
    (scratch / "mute").chmod(0o755)
    first = task("start", "--cli=../mute", "--name=web", "--prompt=Go", "--wait", status=1)
    lost = task("send", "web", "--prompt", "Try again", "--wait", status=1)
    assert (lost["state"], lost["conversation_id"]) == ("failed", first["conversation_id"])


def test_a_start_that_cannot_work_says_why_and_leaves_nothing(model, agents, repo):
    agents.start(repo, "web")
    for flags, env, status, said in [
        (("--name", "web"), {}, 3, "a session named web is running"),
        ((), {"ANTHROPIC_API_KEY": ""}, 2, "needs ANTHROPIC_API_KEY"),
        (("--provider", "claude-code"), {"ANTHROPIC_API_KEY": ""}, 2, "needs ANTHROPIC_API_KEY"),
        (("--provider", "codex", "--agent", "claude"), {}, 2, "Give one of them"),
        (("--cli", "./none"), {}, 2, "no program ./none"),
        (("--allow", "a) Bash(b"), {}, 2, "first words"),
        (("--bridge", "http://boxes.example"), {}, 2, "in the clear"),
        (("--prompt", " "), {}, 2, "is empty"),
    ]:
        argv = ("pcc-task", "start", "--cli", "true", "--prompt", "Go", *flags)
        assert said in world.run(*argv, env=env, status=status).stderr
    assert world.records("pcc-task", "status") == []
