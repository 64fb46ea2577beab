"""Each agent's real program, started by pcc, against a scripted model."""

import json
import os
from pathlib import Path

import pytest

from pcc_common import agents as registry
from pcc_common.agents import headless
from support import world
from support.real_agents import KINDS, Codex
from support.world import records, run


def users_settings():
    names = (".codex/config.toml", ".gemini/settings.json", ".gemini/trustedFolders.json")
    return {name: path.read_bytes() for name in names if (path := Path.home() / name).exists()}


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_an_agent_is_briefed_kept_off_claims_told_things_and_resumed(kind, repo, agents, scratch):
    agents.start(repo, "first")
    run("pcc-claim", "add", "--mode", "exclusive", "--reason", "renumbering", "db/")
    run("pcc-claim", "add", "shared.txt")
    home, seen = Path(f"{repo}-worktrees/second"), {}

    def after_a_message(_):
        run("pcc-session", "send", "--to", "second", "mind the schema", cwd=repo)
        seen.update(records("pcc-session", "show", "second")[0])
        return kind.shell("mkdir db; echo x | dd of=db/2.sql; echo $PCC_PORT | dd of=port.txt")

    with kind(
        scratch,
        kind.write("free.txt", "db/1.sql") if kind is Codex else kind.write(home / "db/1.sql"),
        kind.shell("sed -i s/a/b/ db/0.sql"),
        kind.write(home / "shared.txt"),
        after_a_message,
        kind.mcp("get_my_session"),
        "Done.",
        kind.write(home / "mended.txt"),
    ) as agent:
        before = users_settings()
        agent.run("pcc-session", "run", "--name", "second", "--", *agent.prompted("Remember plums"))
        heard = agent.model.heard

        assert f"in your own worktree {home}" in heard
        for path in ("db/1.sql", "db/0.sql"):
            assert f"{path} is claimed exclusively by first, as db/ (reason: renumbering)" in heard
        assert "shared.txt is claimed by first" in heard
        assert heard.count("mind the schema") == 1
        assert seen["shown_status"] == "working"
        assert seen["id"] in heard, "the MCP server knows whose it is"
        assert (home / "port.txt").read_text() == f"{seen['port']}\n"
        assert world.git(home, "ls-files", "-o").split() == ["db/2.sql", "port.txt", "shared.txt"]
        assert records("pcc-claim", "check", "port.txt", status=1)[0]["holder"] == "second"

        resumed = agent.run("pcc-session", "resume", "--headless", "second", stdin="Mend it")

    report = headless.Report()
    for line in resumed.stdout.splitlines():
        headless.progress(registry.named(kind.name), line, report)
    assert (report.ended_well, report.running, report.trouble) == (True, set(), None)
    assert "Remember plums" in agent.model.heard
    assert "A shell call of yours changed db/2.sql" in agent.model.heard
    assert (home / "mended.txt").exists()
    assert users_settings() == before
    assert not (Path.home() / ".gemini/extensions/pcc").exists()
    assert not Path(os.environ["PCC_HOME"], "faults.jsonl").exists()


def test_a_headless_resume_needs_an_agent_that_pcc_knows(repo):
    run("pcc-session", "create", "auth")
    refused = run("pcc-session", "resume", "--headless", "--json", "auth", status=125)
    assert json.loads(refused.stderr)["code"] == "no_agent"
