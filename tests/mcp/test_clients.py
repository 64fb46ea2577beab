"""The server as clients that we did not write see it."""

import json
from pathlib import Path

from support import warm, world
from support.model import Model, tool


def test_the_inspector_lists_and_calls_tools(repo, agents):
    agents.start(repo, "lead")
    world.needs("node")
    package = Path(world.needs_npm("mcp-inspector-cli")).resolve().parent

    def inspect(*arguments):
        # It looks for its own package.json from the current directory.
        server = ("pcc-mcp", f"--repo={repo}")
        return json.loads(world.run("node", "index.js", *server, *arguments, cwd=package).stdout)

    # A call lists the tools first, and holds the result to its output schema.
    call = ("--method", "tools/call", "--tool-name", "claim_files", "--tool-arg", 'files=["a.py"]')
    assert inspect(*call)["structuredContent"]["claims"][0]["claimedBy"] == "lead"


def test_claude_code_calls_the_plugins_tools_from_a_worktree_and_hears_the_reply(repo, agents):
    agents.start(repo, "lead")
    server = "mcp__plugin_pcc_parallel-cc"

    def reply_then_look(_request):
        world.run("pcc-session", "send", "--to", "real", "Take the schema")
        return tool(f"{server}__get_my_session")

    send = tool(f"{server}__send_message", to="lead", text="Hello from the worktree")
    with Model(send, reply_then_look) as model:
        settings = [f"{name}={value}" for name, value in (model.environment() | warm.COLD).items()]
        launch = ("pcc-session", "run", "--name", "real", "--", world.needs_npm("claude"))
        options = ("--plugin-dir", world.ROOT / "hooks", "--allowedTools", server)
        world.run("env", "-i", *settings, *launch, *options, "-p", "Go")
    assert rf"\"worktreePath\":\"{repo}-worktrees/real\"" in model.heard
    assert "Take the schema" in model.heard
    [message] = world.records("pcc-session", "inbox")
    assert (message["from"], message["text"]) == ("real", "Hello from the worktree")
