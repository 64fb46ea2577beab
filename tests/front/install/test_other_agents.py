"""`install --agent`, and `doctor` on the agents' programs."""

import json
import os
import tomllib
from pathlib import Path

import pytest

from support import world
from support.real_agents import Codex, Gemini
from support.world import records, run

CODEX = '# Mine.\nmodel = "gpt-5"  # why\n\n[mcp_servers.docs]\ncommand = "docs"\n'
THEIR_HOOK = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}


def tree():
    paths = (path for path in Path.home().rglob("*") if ".local" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {
            ".codex/config.toml": CODEX,
            ".codex/hooks.json": json.dumps(THEIR_HOOK),
            ".bashrc": "x=1",
        },
        {
            ".codex/config.toml": CODEX.replace("\n", "\r\n"),
            ".gemini/settings.json": '{"mcpServers": { }}',
        },
        {".codex/config.toml": "\ufeff" + CODEX.rstrip(), ".gemini/settings.json": "\n"},
    ],
    ids=["nothing", "their own", "CRLF", "a mark and no last newline"],
)
def test_uninstalling_gives_every_file_back(settings):
    world.write(Path.home(), settings)
    before = tree()
    for agent in ("codex", "gemini"):
        done = records("pcc", "install", "--all", "--agent", agent)
        assert {piece["state"] for piece in done} == {"installed"}
    config = tomllib.loads((Path.home() / ".codex/config.toml").read_text("utf-8-sig"))
    assert "parallel-cc" in config["mcp_servers"]
    if ".codex/hooks.json" in settings:
        assert not any(key.endswith(":stop:0:0") for key in config["hooks"]["state"])
    assert not any(p["changed"] for p in records("pcc", "install", "--all", "--agent=codex"))

    run("pcc", "install", "--uninstall")
    assert tree() == before


def test_settings_that_cannot_be_edited_are_left_and_trouble_no_other_agent():
    theirs = {
        ".codex/config.toml": 'mcp_servers = { docs = { command = "docs" } }\n',
        ".gemini/settings.json": '{\n  // Mine.\n  "ui": {}\n}\n',
    }
    world.write(Path.home(), theirs)
    before = tree()
    assert "inline table" in run("pcc", "install", "--mcp", "--agent=codex", status=2).stderr
    assert "line 2" in run("pcc", "install", "--mcp", "--agent=gemini", status=2).stderr
    assert tree() == before
    run("pcc", "install", "--status")


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_alias_starts_a_session_but_not_for_a_subcommand(shell, repo, scratch):
    world.write(scratch, {"bin/codex": '#!/bin/sh\necho "$1 [$PARALLEL_CC_SESSION_ID]"\n'})
    (scratch / "bin/codex").chmod(0o755)
    profile = records("pcc", "install", "--alias", "--agent=codex", "--shell", shell)[-1]["path"]
    prelude = "shopt -s expand_aliases\n" if shell == "bash" else ""
    script = f"{prelude}source {profile}\ncodex login\ncodex --name auth\n"
    said = run(world.needs(shell), stdin=script).stdout.splitlines()
    (session,) = records("pcc-session", "list", "--all")
    assert (session["name"], said) == ("auth", ["login []", f"--no-daemon [{session['id']}]"])


@pytest.mark.cold  # The MCP server finds its session by its parent.
@pytest.mark.heavy
@pytest.mark.parametrize("kind", [Codex, Gemini], ids=["codex", "gemini"])
def test_a_plain_start_has_the_installed_hooks_and_tools(kind, repo, agents, scratch):
    agents.start(repo, "first")
    run("pcc-claim", "add", "--mode", "exclusive", "db/")
    with kind(scratch, kind.write(repo / "db/1.sql"), kind.mcp("get_my_session")) as agent:
        run("pcc", "install", "--hooks", "--mcp", "--agent", kind.name)
        agent.run(*agent.prompted("Go"))
        plain = records("pcc-session", "list", "--all")[1]
        assert plain["status"] == "ended"
        assert "This checkout is shared with first" in agent.model.heard
        assert "claimed exclusively by first" in agent.model.heard
        assert plain["id"] in agent.model.heard

        agent.model.script = ()
        agent.run("pcc-session", "run", "--", *agent.prompted("Go"))
        assert agent.model.heard.count("[pcc] You are session") == 1
    assert not Path(os.environ["PCC_HOME"], "faults.jsonl").exists()


def test_doctor_says_what_works_at_each_agents_version(scratch):
    world.write(scratch, {"bin/codex": "#!/bin/sh\necho codex-cli 0.98.1\n"})
    (scratch / "bin/codex").chmod(0o755)
    (scratch / "bin/claude").symlink_to(world.needs_npm("claude"))
    checks = {check["name"]: check for check in records("pcc", "doctor", status=None)}

    assert checks["claude"]["state"] == "ok"
    assert checks["claude"]["detail"].startswith("2.1.")
    assert "claims" in checks["claude"]["detail"]
    assert checks["codex"]["state"] == "warning"
    assert "0.98.1" in checks["codex"]["detail"]
    assert "@openai/codex" in checks["codex"]["remedy"]
    assert "does not say its version" in checks["gemini"]["detail"]
