"""What a call through the MCP server costs over the command that it runs."""

import os
import time

import anyio.from_thread
from mcp import Client, StdioServerParameters

from bench import pairs
from support import world

CALLS = [
    ("get_parallel_status", {}, ["pcc-session", "list"], 0),
    ("check_file_conflicts", {"files": ["src/a.py"]}, ["pcc-claim", "check", "src/a.py"], 1),
    ("claim_files", {"files": ["b.py"]}, ["pcc-claim", "add", "b.py"], 0),
]


def measure(scratch):
    repo, agents = world.make_repo(scratch / "repo"), world.Agents()
    try:
        agents.start(repo, "lead")
        world.run("pcc-claim", "add", "src/", cwd=repo)
        here = agents.start(repo, "auth")["path"]
        server = StdioServerParameters(command="pcc-mcp", cwd=here, env=dict(os.environ))
        with (
            anyio.from_thread.start_blocking_portal() as portal,
            portal.wrap_async_context_manager(Client(server)) as client,
        ):
            for call in CALLS:
                yield _compare(portal, client, here, *call)
    finally:
        agents.kill_all()


def _compare(portal, client, here, tool, arguments, argv, status):
    def call():
        start = time.perf_counter()
        assert not portal.call(client.call_tool, tool, arguments).is_error
        return time.perf_counter() - start

    def command():
        return pairs.timed(argv, cwd=here, status=status)

    return pairs.ratio(f"MCP {tool}", call, command, "x the command", target=1.3)
