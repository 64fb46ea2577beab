"""The segment that says who needs you, in real shells and real tmux."""

import json
import os
import shutil
from pathlib import Path

import pytest

from front.terminal import Terminal
from pcc_common import places
from support import world
from support.tmux import Tmux

PROFILES = {
    "bash": (".bashrc", "PROMPT_COMMAND='PS1=\"mine $?> \";'\n"),
    "zsh": (".zshrc", "precmd() { PROMPT='mine %?> ' }\n"),
    "fish": (".config/fish/config.fish", 'function fish_prompt; echo "mine $status> "; end\n'),
}


def segment(folder):
    """With no PATH, it cannot start another program."""
    return world.run(places.shipped("shell", "pcc-segment"), cwd=folder, env={"PATH": ""}).stdout


def test_it_follows_names_questions_conflicts_and_deaths(repo, scratch, agents):
    assert segment(repo) == ""
    auth, docs = (agents.start(repo, name, "--worktree")["path"] for name in ("auth", "docs"))
    for path in (auth, docs):
        world.commit(path, {"README.md": f"{path}\n", "sub/file": ""})
    assert segment(f"{auth}/sub") == "[auth] "
    world.run("pcc-session", "activity", "needs_you", cwd=docs)
    world.run("pcc-merge", "radar", status=1)
    assert segment(auth) == "[auth | docs needs you | conflicts with docs] "
    assert segment(repo).startswith("[docs needs you | conflicts in ")
    assert segment(scratch) == "[docs needs you] "
    world.run("pcc-session", "rename", "auth", "login")
    agents.kill("docs")
    assert segment(auth) == "[login | conflicts with docs] "
    world.run("pcc-session", "discard", "docs")
    assert segment(auth) == "[login] "


@pytest.mark.parametrize("shell", PROFILES)
def test_a_shell_keeps_its_own_prompt_and_reaches_an_agent(repo, scratch, shell):
    program, (name, content) = world.needs(shell), PROFILES[shell]
    # Without that folder, fish would start a job that reads every manual page.
    world.write(Path.home(), {name: content, ".local/share/fish/generated_completions/x": ""})
    world.records("pcc", "install", "--prompt", "--shell", shell)
    with Tmux(scratch) as tmux:
        desk = tmux.open(repo, program, "-i")
        tmux.wait_for(desk, "mine 0>")
        tmux.enter(desk, "pcc new auth -- sh -c 'echo \"at\" work; exec sleep 600'")
        tmux.wait_for(desk, "auth has started")
        world.run("pcc", "session", "activity", "needs_you", "--session", "auth")
        tmux.enter(desk, "pcc peek auth; false")
        tmux.wait_for(desk, "at work\n[auth needs you] mine 1>")
        tmux.enter(desk, "pcc go")
        world.eventually(lambda: tmux("display", "-p", "-t", "$0", "#W") == "auth")
    world.run("pcc", "install", "--uninstall")
    assert (Path.home() / name).read_text() == content


def test_tmux_keeps_its_own_status_line(repo, scratch):
    content = "set -g status-right 'mine #S'\nset -g status-interval 1\n"
    world.write(Path.home(), {".config/tmux/tmux.conf": content})
    (path,) = (r["path"] for r in world.records("pcc", "install", "--tmux"))
    with Tmux(scratch) as tmux:
        pane = tmux.open(repo, shutil.which("pcc-session"), "run", "--name=a", "--worktree", "cat")
        tmux("source", path)
        with Terminal("/usr/bin/env", "tmux", "-S", tmux.socket, "attach", "-t", pane) as terminal:
            terminal.expect("[a] mine 0")
            odd = scratch / "$(touch $HOME.ran)\ncd\nmkfifo\tran\n"
            odd.mkdir()
            world.run("pcc", "session", "activity", "needs_you", "--session", "a")
            tmux("switch-client", "-t", tmux.open(odd, "cat"))
            terminal.expect("[a needs you] mine 1")
        assert not [*scratch.rglob("*ran")]
        assert tmux("show", "-gv", "status-right").count("#(") == 1
    world.run("pcc", "install", "--uninstall", "--tmux")
    assert Path(path).read_text() == content


@pytest.mark.parametrize("theirs", [None, "cut -c1-4 # model"])
def test_claude_codes_status_line_goes_on_to_the_users_own(repo, agents, theirs):
    path = Path.home() / ".claude/settings.json"
    own = {"statusLine": {"type": "command", "command": theirs, "padding": 1}} if theirs else {}
    world.write(path.parent, {path.name: (content := json.dumps({"model": "x", **own}))})
    assert [world.records("pcc", "install", "--statusline")[0]["changed"] for _ in "12"] == [1, 0]
    agents.start(repo, "desk")
    command = json.loads(path.read_text())["statusLine"]["command"]
    assert world.run("sh", "-c", command, stdin="Opus 9").stdout == "[desk] " + "Opus\n" * len(own)
    world.run("pcc", "install", "--status", "--statusline")
    world.run("pcc", "install", "--uninstall")
    assert path.read_text() == content
    assert not os.path.exists(places.user_data("shell"))
