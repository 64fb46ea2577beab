"""The HTTP server under a crowd, and what the bridge adds to a call."""

import os
import statistics
import time

import anyio
import httpx2
import psutil
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from bench.pairs import Figure
from support import boxes, remote

CLIENTS, ACCOUNTS, SECONDS = 100, 10, 60


def measure(scratch):
    keys = [remote.add_key(f"user{n}") for n in range(ACCOUNTS)]
    unhurried = {"PCC_REMOTE_REQUESTS_PER_MINUTE": "1000000"}
    with boxes.provider("bubblewrap", scratch), remote.Server(env=unhurried) as server:
        yield _added(server, keys[0])
        own = [remote.Direct(server.url, key).call("sandbox_start")["id"] for key in keys]
        yield from anyio.run(_crowd, server, list(zip(keys, own, strict=True)))


def _added(server, key):
    """The call is one that the server refuses by itself, since a process's start would drown it."""
    direct = remote.Direct(server.url, key)
    bridge = remote.Stdio("pcc-mcp", "bridge", server.url, PCC_BRIDGE_KEY=key)

    def milliseconds(client):
        start = time.perf_counter()
        assert "Field required" in client.failure("sandbox_exec")
        return (time.perf_counter() - start) * 1000

    pairs = [(milliseconds(bridge), milliseconds(direct)) for _ in range(320)][20:]
    bridge.close()
    detail = "{:.1f} ms / {:.1f} ms".format(*map(statistics.median, zip(*pairs, strict=True)))
    added = statistics.median(a - b for a, b in pairs)
    return Figure("a call through the bridge", added, "ms more", 10, detail)


async def _crowd(server, accounts):
    done, failures, sizes = [], [], []
    end = time.monotonic() + SECONDS
    # Loading the system's certificates for each client would take longer than their calls.
    trust = httpx2.create_ssl_context()

    async def work(key, box):
        headers = {"Authorization": f"Bearer {key}", "X-Psbx-Agent": os.urandom(8).hex()}
        async with httpx2.AsyncClient(headers=headers, timeout=120, verify=trust) as http:
            while time.monotonic() < end:
                try:
                    transport = streamable_http_client(server.url, http_client=http)
                    async with Client(transport, mode="legacy") as client:
                        for _ in range(10):
                            assert (await client.call_tool("sandbox_exec")).is_error
                        word = os.urandom(4).hex()
                        ran = await client.call_tool(
                            "sandbox_exec", {"id": box, "cmd": f"echo {word}"}
                        )
                        assert ran.structured_content["stdout"] == f"{word}\n"
                    done.append(word)
                except Exception as error:
                    failures.append(error)

    async with anyio.create_task_group() as tasks:
        for number in range(CLIENTS):
            tasks.start_soon(work, *accounts[number % ACCOUNTS])
        while time.monotonic() < end:
            await anyio.sleep(1)
            sizes.append(psutil.Process(server.process.pid).memory_info().rss / 2**20)
    early, late = sizes[len(sizes) // 2], sizes[-1]
    what = f"{CLIENTS} clients for {SECONDS} s"
    return [
        Figure(
            what,
            len(failures),
            "failed",
            0,
            f"{len(done)} sessions of 11 calls {failures[:1] or ''}",
        ),
        Figure("the server's memory then", late / early, "of half-time's", 1.1, f"{late:.0f} MiB"),
    ]
