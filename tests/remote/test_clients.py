"""The server and the bridge as programs that we did not write see them."""

import json
import os
from pathlib import Path

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from board.running import chromium
from support import world
from support.model import Model, tool

SCENARIOS = (
    "server-initialize",
    "ping",
    "tools-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
)
"""The others call the tools, prompts and resources of the suite's own example server."""


@pytest.mark.heavy
def test_claude_code_signs_in_with_chromium_then_syncs_runs_and_pulls(
    server, account, bridge, repo
):
    _, key = account()
    opened = repo.parent / "opened"
    world.write(repo, {"draft.txt": "uncommitted\n"})
    laptop = {"PCC_HOME": str(repo.parent / "laptop"), "BROWSER": "browser"}
    config = {"boxes": {"command": "pcc-mcp", "args": ["bridge", server.url], "env": laptop}}

    def boxes(name, /, **arguments):
        return tool(f"mcp__boxes__{name}", **arguments)

    def sign_in(request):
        assert "/authorize?" in json.dumps(request["messages"])
        link = world.eventually(lambda: opened.exists() and opened.read_text().strip())
        with chromium() as browser:
            page = browser.new_page()
            page.goto(link)
            for typed, outcome in (("wrong", "That key is wrong"), (key, "Signed in")):
                page.get_by_label("Your key").fill(typed)
                page.get_by_role("button", name="Allow").click()
                page.get_by_text(outcome).wait_for()
        return boxes("parallelsandbox_connect")

    work = [
        boxes("sandbox_start", name="web"),
        boxes("sandbox_sync", id="web", localPath=str(repo), dest="repo"),
        boxes("sandbox_exec", id="web", cwd="repo", cmd="tr a-z A-Z < draft.txt > built.txt"),
        boxes("sandbox_pull", id="web", path="repo/built.txt", localPath=str(repo / "built.txt")),
    ]

    # Claude Code names tools that come late, and loads them when it is asked to.
    work.insert(0, tool("ToolSearch", query="select:" + ",".join(it["name"] for it in work)))

    def next_step(request):
        if "mcp__boxes__sandbox_start" in json.dumps(request):
            return work.pop(0) if work else "done"
        return boxes("parallelsandbox_connect")

    with Model(boxes("parallelsandbox_connect"), sign_in, *[next_step] * 30) as model:
        settings = [f"{name}={value}" for name, value in model.environment().items()]
        options = (
            "--mcp-config",
            json.dumps({"mcpServers": config}),
            "--allowedTools",
            "mcp__boxes",
        )
        world.run("env", "-i", *settings, world.needs_npm("claude"), *options, "-p", "Go")
    assert (repo / "built.txt").exists(), model.heard
    assert (repo / "built.txt").read_text() == "UNCOMMITTED\n"
    assert key not in model.heard


@pytest.mark.heavy
def test_the_published_adapter_lists_syncs_and_pulls(server, account, bridge, repo):
    world.needs("node")
    adapter = bridge(
        world.needs_npm("parallelsandbox-mcp"),
        PARALLELSANDBOX_API_KEY=account()[1],
        PARALLELSANDBOX_MCP_URL=server.url,
        PARALLELSANDBOX_API_URL=server.origin,
    )
    assert {"sandbox_start", "sandbox_sync", "sandbox_pull"} <= adapter.tools()
    box = adapter.call("sandbox_start", name="web", goal="Try it", size=1)["id"]
    sync = {"id": box, "localPath": str(repo), "dest": "repo"}
    assert adapter.call("sandbox_sync", **sync)["sentFiles"] == 1
    world.write(repo, {"src/new.txt": "uncommitted"})
    assert adapter.call("sandbox_sync", **sync)["sentFiles"] == 1
    adapter.call("sandbox_pull", id=box, path="repo/README.md", localPath="file")
    adapter.call("sandbox_pull", id=box, path="repo/src", localPath="folder")
    assert Path("file").read_text() == "hello\n"
    assert Path("folder/src/new.txt").read_text() == "uncommitted"
    adapter.process.terminate()  # The end of its input does not end it.


@pytest.mark.heavy
def test_the_conformance_suite_passes(server, account, front):
    world.needs("node")
    front.added_headers = {"authorization": f"Bearer {account()[1]}"}  # It cannot send a key.
    suite = (world.needs_npm("conformance"), "server", "--url", server.url, "--output-dir=results")
    said = world.run(*suite, status=None).stdout
    for scenario in SCENARIOS:
        [file] = Path("results").glob(f"server-{scenario}-2*/checks.json")
        statuses = {check["status"] for check in json.loads(file.read_text())}
        assert statuses - {"INFO"} == {"SUCCESS"}, said


def test_the_sdk_speaks_the_newest_protocol_to_the_server_and_the_bridge(server, account):
    _, key = account()

    async def use(target):
        async with Client(target) as client:
            assert client.protocol_version >= "2026"
            assert "sandbox_sync" in {it.name for it in (await client.list_tools()).tools}
            assert (await client.call_tool("sandbox_list")).structured_content == {"boxes": []}

    async def use_both():
        async with httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {key}"}, timeout=60
        ) as http:
            await use(streamable_http_client(server.url, http_client=http))
        env = {**os.environ, "PCC_BRIDGE_KEY": key}
        await use(StdioServerParameters(command="pcc-mcp", args=["bridge", server.url], env=env))

    anyio.run(use_both)
