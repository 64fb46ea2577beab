"""Each kind of news reaches the page, and no tool is run without cause."""

import asyncio
import os

import pytest

from pcc_board import sources
from pcc_board.feed import Feed
from pcc_common.caller import Caller
from support import merging, world


@pytest.fixture
def asked(monkeypatch):
    """The commands that the board runs."""
    commands, real = [], sources.ask

    async def ask(*words, **options):
        commands.append(words)
        return await real(*words, **options)

    monkeypatch.setattr(sources, "ask", ask)
    return commands


def test_a_tool_is_asked_only_when_its_own_sign_moves(repo, agents, asked, monkeypatch):
    monkeypatch.setattr("pcc_board.feed._TICK", 0.05)
    os.environ["PCC_RADAR_AUTO"] = "false"
    merging.workspace(repo, "still")
    session = agents.start(repo, "auth", "--worktree")

    async def watch():
        caller = Caller(str(repo))
        feed = Feed(caller, is_closing=lambda: False)

        def is_asking():
            feed._not_before.clear()  # So no question is merely waiting for its pause to end.
            feed.look()
            return bool(feed._running)

        async def until(condition):
            assert await feed.wait(condition, 120), feed.problems
            while is_asking():
                await asyncio.wait(feed._running.values())
            commands, asked[:] = list(asked), []
            return commands

        def measure(field):
            return feed.measures[session["workspace_id"]][field]

        await until(lambda: len(feed.records) == len(sources.SOURCES) and feed.measures)
        assert feed.problems == {}
        assert not await feed.wait(lambda: bool(asked), 0.2)

        world.commit(session["path"], {"src/a.py": "1\n"})
        only_it = {("session", "workspaces", session["workspace_id"])}
        assert set(await until(lambda: measure("ahead") == 1)) == only_it

        world.write(session["path"], {"src/a.py": "2\n"})
        hook, env = world.ROOT / "hooks/pcc-hook", {"PARALLEL_CC_SESSION_ID": session["id"]}
        world.run(hook, "beat", stdin="{}", env=env)
        await until(lambda: measure("dirty"))

        world.commit(repo, {"b.py": "1\n"})
        await until(lambda: measure("behind") == 1)

        world.run("pcc-claim", "add", "--mode", "exclusive", "src/", cwd=session["path"])
        commands = await until(lambda: feed.records["claims"])
        assert {tool for tool, *_ in commands} <= {"claim", "session"}

        agents.kill("auth")
        await until(lambda: feed.records["sessions"][0]["status"] == "dead")
        caller.db.close()

    asyncio.run(watch())
