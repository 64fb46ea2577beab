import os
import shutil
from pathlib import Path

import pytest

from front.terminal import Terminal
from support import world

PROFILES = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}


@pytest.mark.parametrize("shell", PROFILES)
def test_a_new_shell_has_the_alias_and_pcd_and_completes(shell, scratch, agents, monkeypatch):
    program = world.needs(shell)
    home = scratch / "it's a $home"
    (scratch / "home").rename(home)
    # fish would index every manual page in the background.
    (home / ".local/share/fish/generated_completions").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    repo = world.make_repo(scratch / "it's my repo")
    monkeypatch.chdir(repo)
    world.write(home, {PROFILES[shell]: "echo ready\n# end"})
    world.run("parallel-cc", "install", "--alias", env={"SHELL": program})
    agents.start(repo, "first")
    agents.start(repo, "authentication")
    world.write(scratch, {"bin/claude": '#!/bin/sh\necho "agent<$PARALLEL_CC_SESSION_ID>"\n'})
    (scratch / "bin/claude").chmod(0o755)
    without_pcc = [d for d in os.get_exec_path() if not shutil.which("parallel-cc", path=d)]

    with Terminal(program, "-i", env={"PATH": ":".join(without_pcc)}) as terminal:
        terminal.expect("ready")
        terminal.type("claude\n")
        terminal.expect("agent<")
        assert terminal.expect(">")
        terminal.type("pcd auth\t; env | grep --color=never ^PWD\n")
        terminal.expect(f"PWD={repo}-worktrees/authentication\r")
        terminal.type("pcd; pcd nowhere; env | grep --color=never ^PWD\n")
        terminal.expect("there is no workspace named 'nowhere'")
        terminal.expect(f"PWD={repo}\r")
        terminal.type("pcc conf\tget ports.f\t--js\t\n")
        terminal.expect('"key":"ports.first"')


@pytest.mark.parametrize("shell", PROFILES)
def test_sourcing_runs_nothing_and_leaves_claude_alone_once_pcc_is_gone(shell, scratch):
    script = f"source '{world.ROOT}/shell/pcc.{shell}'; alias"
    program, only_ours = world.needs(shell), {"PATH": str(scratch / "bin")}
    assert "claude" not in world.run(program, "-c", script, env=only_ours, status=None).stdout
    for name in ("parallel-cc", "claude-parallel", "pcc-session", "python", "python3"):
        world.write(scratch, {f"bin/{name}": f"#!/bin/sh\n: >'{scratch}/ran'\n"})
        (scratch / "bin" / name).chmod(0o755)
    assert "claude-parallel" in world.run(program, "-c", script, env=only_ours).stdout
    assert not (scratch / "ran").exists()


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        (["sandbox-k"], ["sandbox-kill"]),
        (["install", "--shell", ""], ["bash", "zsh", "fish"]),
        (["start", "--wor"], ["--worktree"]),
        (["start", "--base", ""], ["main"]),
        (["watch-merges", "--on"], ["--once"]),
        (["-C", ""], []),
    ],
)
def test_completion_reads_the_commands_themselves(repo, words, wanted):
    offered = world.run("parallel-cc", "__complete", *words).stdout.splitlines()
    assert [line.partition("\t")[0] for line in offered] == wanted


def test_the_interview_installs_what_is_accepted(repo):
    with Terminal("parallel-cc", "install", "--interactive") as terminal:
        for question, answer in [
            ("Add the hooks", ""),
            ("Add the MCP server", "n"),
            ("Make `claude`", "y"),
            ("Check claims", ""),
            ("for this one (local)", "local"),
            ("Ignore .claude/", "y"),
        ]:
            terminal.expect(question)
            terminal.type(answer + "\n")
        terminal.expect("open a new shell")
    found = world.records("parallel-cc", "install", "--status")
    assert {r["path"] for r in found if r["state"] == "installed"} == {
        str(path)
        for path in (repo / ".claude/settings.json", repo / ".gitignore", Path.home() / ".bashrc")
    }


def test_watching_shows_a_new_session_and_gives_the_screen_back(repo, agents):
    with Terminal("parallel-cc", "status", "--watch", "--interval", "0.5") as terminal:
        terminal.expect("nothing is running")
        agents.start(repo, "newcomer")
        terminal.expect("newcomer")
        terminal.type("\x03")
        terminal.expect("\x1b[?1049l")
        assert terminal.process.wait() == 130
