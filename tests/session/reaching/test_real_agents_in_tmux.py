"""`new`, `go`, `peek` and `tell` with real tmux, and each real agent on a scripted model."""

from pathlib import Path

import pytest

from support import real_agents, world
from support.tmux import Tmux

pytestmark = pytest.mark.heavy


def session(name):
    return world.records("pcc", "session", "show", name)[0]


def test_a_day_with_claude_code(repo, scratch):
    script = (real_agents.Claude.shell("touch made-by-auth"), "The form is there.", "Renamed.")
    with (
        real_agents.Claude(scratch, *script) as claude,
        Tmux(scratch, claude.settle_in(repo)) as tmux,
    ):
        world.run("pcc", "install", "--statusline")
        desk = tmux.open(repo, "sh", "-i")
        command = "pcc new auth --prompt '--Add the $form;' -- claude --permission-mode default"
        tmux.enter(desk, command)
        tmux.wait_for(desk, "auth has started")
        pane = session("auth")["pane"]
        assert tmux("list-windows", "-F#{window_active}#{window_name}").endswith("\n0auth")

        tmux.wait_for(pane, "Do you want to proceed?")
        (needs,) = world.eventually(lambda: [r for r in world.records("pcc") if "next" in r])
        assert needs["reason"] == "it asks to use Bash: touch made-by-auth"
        assert needs["next"] == "pcc go auth"
        assert "--Add the $form;" in claude.model.heard
        assert "auth" in tmux("display", "-p", "-t", pane, "#{pane_title}")
        assert "touch made-by-auth" in world.run("pcc", "peek", "auth").stdout
        assert "shows a dialog" in world.run("pcc", "tell", "auth", "1", status=1).stderr
        assert not Path(needs["path"], "made-by-auth").exists()

        tmux.enter(desk, "pcc go")
        world.eventually(lambda: tmux("display", "-p", "-t", "$0", "#{pane_id}") == pane)
        tmux("send-keys", "-t", pane, "Enter")
        tmux.wait_for(pane, "The form is there.")
        tmux.wait_for(pane, "[auth]")
        assert Path(needs["path"], "made-by-auth").exists()
        world.eventually(lambda: session("auth")["asks"] is None)

        tmux("send-keys", "-t", pane, "-l", "my own")
        tmux.wait_for(pane, "my own")
        assert "half-written" in world.run("pcc", "tell", "auth", "Hi", status=1).stderr
        tmux("send-keys", "-t", pane, "C-u")
        world.eventually(lambda: "my own" not in tmux.screen(pane))
        world.records("pcc", "tell", "auth", "-", stdin="Rename it\nto Login")
        tmux.wait_for(pane, "Renamed.")
        assert r"Rename it\nto Login" in claude.model.heard

        world.run("pcc", "stop", "auth")
        world.eventually(lambda: "auth" not in tmux("list-windows"))
        assert "has gone" in world.run("pcc", "tell", "auth", "ls", status=1).stderr
        assert world.run("pcc", "peek", "auth").stdout == "Renamed.\n"


@pytest.mark.parametrize("name", ["codex", "gemini"])
def test_other_agents_take_a_first_prompt_and_a_further_one(repo, scratch, name):
    with (
        real_agents.KINDS[name](scratch, "First answer.", "Second answer.") as agent,
        Tmux(scratch, agent.settle_in(repo)) as tmux,
    ):
        new = ("pcc", "new", "auth", "--agent", name, "--prompt", "mcp")
        pane = world.records(*new, env=tmux.env)[0]["pane"]
        tmux.wait_for(pane, "First answer.")
        assert "First answer." in world.run("pcc", "peek", "auth").stdout
        world.run("pcc", "tell", "auth", "Go on, please")
        tmux.wait_for(pane, "Second answer.")
        assert "Go on, please" in str(agent.model.requests[-1])
        assert "auth" in tmux("display", "-p", "-t", pane, "#{pane_title}")
        world.eventually(lambda: session("auth")["activity"] == "idle")
        world.run("pcc", "stop", "auth")
        world.eventually(lambda: "has ended" in world.run("pcc", "peek", "auth").stderr)
        assert world.run("pcc", "peek", "auth").stdout == "Second answer.\n"
