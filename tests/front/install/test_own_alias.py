"""Installing keeps what the user's shell did for an agent, and edits the file that it reads."""

import os
from pathlib import Path

import pytest

from support import world
from support.world import records, run

PROFILES = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}
AGENT = """#!/bin/sh
case $PATH in *launchers*) exit 9; esac
while [ "$1" != --model ] && [ $# -gt 0 ]; do shift; done
printf '<%s>' "${0#"$HOME"/}" "$KEY" "${PARALLEL_CC_SESSION_ID:+session}" "$@"
exit 7
"""
FORMS = {
    "alias": "alias claude='env KEY=k claude --model \"a b\"'",
    "path": "alias claude='KEY=k ~/.claude/local/claude --model \"a b\"'",
    "function": 'claude() {\n  KEY=k command claude --model "a b" "$@"\n}',
    "both": 'function claude { KEY=k command claude "$@"; }\nalias claude=\'claude --model "a b"\'',
}
IN_FISH = {
    "function": "function claude\n  KEY=k command claude --model 'a b' $argv\nend",
    "alias": "set -x KEY k; alias claude 'claude --model \"a b\"'",
    "path": "set -x KEY k; alias claude '~/.claude/local/claude --model \"a b\"'",
}
CASES = [(shell, form) for shell in PROFILES for form in (IN_FISH if shell == "fish" else FORMS)]


def typed(shell, script):
    """Run SCRIPT in a new interactive shell, which has the stand-in agents."""
    home = Path.home()
    (home / ".local/share/fish/generated_completions").mkdir(parents=True, exist_ok=True)
    for path in ("bin/claude", "bin/codex", ".claude/local/claude"):
        world.write(home, {path: AGENT})
        (home / path).chmod(0o755)
    path = {"PATH": f"{home}/bin:{os.environ['PATH']}"}
    alone = "import os, sys; os.setsid(); os.execv(sys.argv[1], sys.argv[1:])"
    python = world.COMMANDS / "python"
    return run(python, "-c", alone, world.needs(shell), "-ic", script, env=path, status=None)


@pytest.mark.parametrize(("shell", "form"), CASES)
def test_what_the_shell_did_for_claude_still_happens_in_a_session(shell, form, repo):
    world.write(Path.home(), {PROFILES[shell]: (IN_FISH if shell == "fish" else FORMS)[form]})
    run("pcc", "install", "--alias", "--shell", shell)
    again = "" if shell == "fish" else "hash claude; "
    script = f"{again}source ~/{PROFILES[shell]}\nclaude --name auth 'x y'"
    done = typed(shell, script)
    program = ".claude/local/claude" if form == "path" else "bin/claude"
    assert done.stdout == f"<{program}><k><session><--model><a b><x y>", done.stderr
    assert done.returncode == 7
    assert [s["name"] for s in records("pcc-session", "list", "--all")] == ["auth"]


@pytest.mark.parametrize("shell", PROFILES)
def test_another_agents_alias_is_kept_too(shell, repo):
    world.write(Path.home(), {PROFILES[shell]: "alias codex='codex --model o'"})
    run("pcc", "install", "--alias", "--agent=codex", "--shell", shell)
    assert typed(shell, "codex").stdout == "<bin/codex><><session><--model><o>"


def test_zsh_is_asked_for_a_folder_that_it_does_not_export(repo):
    home = Path.home()
    world.write(home, {".zshenv": "echo -n hello; ZDOTDIR=~/.config/zsh"})
    (done,) = records("pcc", "install", "--alias", env={"SHELL": world.needs("zsh")})
    assert done["path"] == f"{home}/.config/zsh/.zshrc"
    assert "<session>" in typed("zsh", "claude").stdout
    run("pcc", "install", "--uninstall", "--alias", "--shell=zsh")
    assert "<session>" not in typed("zsh", "claude").stdout


def test_a_login_profile_that_skips_bashrc_is_named():
    world.write(Path.home(), {".bash_profile": "# . ~/.bashrc\n"})
    assert ".bash_profile and not" in run("pcc", "install", "--alias", "--shell=bash").stderr
