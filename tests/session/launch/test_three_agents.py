"""The three real agents at once in one repository, each on its terminal, on scripted models."""

import os
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import world
from support.real_agents import KINDS
from support.tmux import Tmux
from support.world import records, run

NEIGHBOUR = {"claude": "codex", "codex": "gemini", "gemini": "claude"}


class Pause:
    """A step at which the model thinks until it is let go."""

    def __init__(self, step):
        self.step, self.reached, self.released = step, threading.Event(), threading.Event()

    def __call__(self, _):
        self.reached.set()
        self.released.wait(120)
        return self.step


def script(kind, repo, pause):
    mine, theirs = f"{kind.name}.txt", f"{NEIGHBOUR[kind.name]}.txt"
    return (
        kind.asking(
            f"printenv PCC_PORT PARALLEL_CC_SESSION_ID | dd of={mine}"
            f" && git add {mine} && git commit -m {mine} && pcc-claim add --mode exclusive {mine}"
        ),
        "Committed.",
        kind.write(f"{repo}-worktrees/{kind.name}/{theirs}"),
        pause,
        "Read that too.",
        "So it failed.",
    )


def send(to, text, *flags):
    return records("pcc-session", "send", f"--to={to}", *flags, text)[0]["delivery"]


@pytest.mark.heavy
@pytest.mark.cold
def test_three_agents_work_side_by_side_hear_each_other_are_woken_and_land(repo, scratch):
    pauses = {name: Pause("That file is not mine.") for name in KINDS}
    with ExitStack() as stack:
        tmux, agents, panes = stack.enter_context(Tmux(scratch)), {}, {}
        for name, kind in KINDS.items():
            agents[name] = stack.enter_context(kind(scratch, *script(kind, repo, pauses[name])))
            stack.callback(pauses[name].released.set)
        variables = {name: agent.settle_in(repo) for name, agent in agents.items()}
        for name, agent in agents.items():
            own = [f"-e{key}={value}" for key, value in variables[name].items()]
            launch = ("pcc-session", "run", "--worktree", f"--name={name}", "--", name)
            panes[name] = tmux.open(repo, *own, *launch, *agent.ASKING_FLAGS, "Begin")

        def until(condition):
            try:
                world.eventually(lambda: all(map(condition, KINDS)), 90)
            except AssertionError:
                late = [name for name in KINDS if not condition(name)]
                pytest.fail("\n".join(f"{name}:\n{tmux.screen(panes[name])}" for name in late))

        def all_show(status):
            def shows(name):
                listed = records("pcc-session", "list")
                return {s["name"]: s["shown_status"] for s in listed}.get(name) == status

            until(shows)

        def all_say(text):
            until(lambda name: text in tmux.screen(panes[name]))

        def all_heard(text):
            for name, agent in agents.items():
                heard = [str(request) for request in agent.model.requests]
                assert any(text.format(NEIGHBOUR[name]) in said for said in heard), name

        until(lambda name: agents[name].QUESTION in tmux.screen(panes[name]))
        all_show("needs you")
        for name in KINDS:
            assert send(name, "Pears are ripe") == "waits", "no prompt may answer the question"
            tmux("send-keys", "-t", panes[name], "Enter")
        all_say("Committed.")
        all_show("idle")
        all_heard("Pears are ripe")
        started = {s["name"]: s for s in records("pcc-session", "list")}
        assert len({s["port"] for s in started.values()}) == 3
        for name in KINDS:
            assert records("pcc-claim", "check", f"{name}.txt", status=1)[0]["holder"] == name

        for name, peer in NEIGHBOUR.items():
            assert send(name, f"Plums from {peer}", f"--session={peer}") == "waits"
        for name in KINDS:
            if name != "gemini":  # The others have a channel of their own, and nothing is typed.
                tmux("send-keys", "-t", panes[name], "-l", "half a thought")
                tmux.wait_for(panes[name], "half a thought")
            assert send(name, "Quinces, please") == "woken"
        until(lambda name: pauses[name].reached.is_set())
        all_show("working")
        all_heard("Plums from {}")
        all_heard("Quinces, please")
        all_heard("{0}.txt is claimed exclusively by {0}")

        # No tool call is left to bring this one, so the turn has to go on.
        for name, peer in NEIGHBOUR.items():
            assert send(name, "Figs too", f"--session={peer}", "--wake") == "working"
            pauses[name].released.set()
        all_say("Read that too.")
        all_show("idle")
        all_heard("Figs too")

        run(
            "pcc",
            "land",
            *KINDS,
            "--test=echo No medlars; ! ls | grep -E 'claude|codex|gemini'",
            status=1,
        )
        all_say("So it failed.")
        all_show("idle")
        all_heard("| No medlars")
        for name in KINDS:
            assert world.git(started[name]["path"], "status", "--porcelain") == ""
        run("pcc", "land", *KINDS, "--test=true")

    for name, session in started.items():
        assert (repo / f"{name}.txt").read_text().split() == [str(session["port"]), session["id"]]
    assert not Path(os.environ["PCC_HOME"], "faults.jsonl").exists()
