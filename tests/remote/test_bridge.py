"""The bridge with an API key."""

import json
import os
import re
import signal
import sys
import tarfile
from collections import Counter
from pathlib import Path

import psutil
import pytest

from pcc_common.config import Config
from pcc_common.errors import UsageError
from pcc_common.state import presence
from pcc_mcp.bridge import heartbeat
from pcc_mcp.bridge.endpoint import HOSTED_API, HOSTED_MCP, Endpoint
from support import boxes, warm, world
from support.proxy import Proxy


def test_only_what_differs_goes_up_and_only_by_the_adapters_routes(
    bridge, account, front, server, repo
):
    client = bridge(PCC_BRIDGE_KEY=account()[1])
    assert {"sandbox_exec", "sandbox_sync", "sandbox_review", "logs_tail"} <= client.tools()
    box = client.call("sandbox_start")["id"]
    world.write(repo, {"large": os.urandom(300_000), "new ü.txt": "draft", ".env": "SECRET"})
    first = client.call("sandbox_sync", id=box, localPath=str(repo))
    assert (first["files"], first["noted"][0]["path"]) == (3, ".env")

    world.write(repo, {"README.md": "edited\n"})
    front.reset()
    assert client.call("sandbox_sync", id=box, localPath=".")["files"] == 1
    assert sum(len(it.body) for it in front.seen) < 50_000
    client.call("sandbox_exec", id=box, cmd="rev README.md > out; echo box >> 'new ü.txt'")
    assert client.call("sandbox_pull", id=box, path=".", localPath=".")["files"] == 2
    assert (repo / "out").read_text() == "detide\n"
    assert (repo / "new ü.txt").read_text() == "draftbox\n"
    assert not (repo / ".pcc-bridge").exists()
    assert b".pcc-bridge" not in boxes.sh(box, "ls -A").stdout

    known = {"sandbox_exec": {"id", "cmd", "note", "timeoutSec"}, "sandbox_get": {"id", "path"}}
    for _, path, headers, body in front.seen:
        assert re.match(r"/mcp$|/v1/boxes/[\w-]+/sync\?dest=|/v1/(downloads|agents)/", path)
        assert ("authorization" in headers) != path.startswith("/v1/downloads/")
        if b'"tools/call"' in body:
            params = json.loads(body)["params"]
            assert params["arguments"].keys() <= known[params["name"]]
    [agent] = {it.headers["x-psbx-agent"] for it in front.seen}
    assert agent != Endpoint.read(server.url, Config(None)).agent

    world.write(repo, {"larger": os.urandom(1_500_000)})
    assert "limit of 1 MiB" in client.failure("sandbox_sync", id=box, localPath=".")
    assert "there is no box" in client.failure("sandbox_pull", id="x", path=".", localPath=".")


def test_a_sync_restores_and_never_deletes_and_a_pull_has_two_forms(bridge, account, scratch):
    client, local = bridge(PCC_BRIDGE_KEY=account()[1]), scratch / "plain"
    world.write(local, {"a": "mine", "site/index.html": "page", "node_modules/x": "", "dist/y": ""})
    box = {"id": client.call("sandbox_start")["id"]}
    assert client.call("sandbox_sync", **box, localPath=str(local), dest="app")["files"] == 2
    boxes.sh(box["id"], "echo theirs > app/a")
    (local / "site/index.html").unlink()
    assert client.call("sandbox_sync", **box, localPath=str(local), dest="app")["files"] == 1
    assert boxes.sh(box["id"], "ls app; cat app/a app/site/*").stdout == b"a\nsite\nminepage"

    client.call("sandbox_pull", **box, path="app/site", localPath="out")
    assert os.listdir("out") == ["index.html"]
    client.call("sandbox_pull", **box, path="app/site", localPath="out.tgz", extract=False)
    with tarfile.open("out.tgz") as archive:
        assert archive.getnames() == ["site", "site/index.html"]
    client.call("sandbox_pull", **box, path="app/a", localPath="one", extract=False)
    assert Path("one").read_text() == "mine"

    Path("two").write_text("differs")
    [noted] = client.call("sandbox_pull", **box, path="app/a", localPath="two")["noted"]
    assert noted["status"] == "conflict" and Path(noted["copyPath"]).read_text() == "mine"

    status = client.call("sandbox_status", **box)
    assert len(status["steps"]) == 2 and status["syncSteps"] > 10


def test_a_call_that_is_cut_off_never_runs_twice(bridge, account, front, server):
    client = bridge(PCC_BRIDGE_KEY=account()[1], PSBX_ADAPTER_SILENCE_MS="30000")
    box = client.call("sandbox_start")["id"]
    for fault in ("drop", "cut", "502"):
        front.faults = [(b"sandbox_exec", fault)]
        said = client.failure("sandbox_exec", id=box, cmd=f"echo {fault} >> ran")
        assert "may have run" in said and "sandbox_status" in said
    front.faults = [(b"sandbox_get", "cut")]
    assert client.call("sandbox_get", id=box, path="ran")["text"] == "drop\ncut\n502\n"

    front.reset()
    front.faults = [(b"sandbox_status", "cut"), *[(b"logs_tail", "cut")] * 2]
    assert "sandbox_report" in client.failure("sandbox_status", id=box)
    assert "Try it again" in client.failure("logs_tail", id=box)
    assert (front.count(b"sandbox_status"), front.count(b"logs_tail")) == (1, 2)

    server.kill()
    server.start()
    assert client.call("sandbox_exec", id=box, cmd="echo >> ran; wc -l < ran")["stdout"] == "4\n"


@pytest.mark.parametrize(
    ("variable", "value", "said"),
    [
        ("PSBX_ADAPTER_SILENCE_MS", "1000", "fell silent"),
        ("PCC_BRIDGE_TIMEOUT", "0.2", "result in"),
    ],
)
def test_silence_and_the_end_of_the_wait_are_errors(bridge, account, front, variable, value, said):
    client = bridge(PCC_BRIDGE_KEY=account()[1], **{variable: value})
    world.eventually(lambda: "sandbox_stop" in client.tools())
    front.faults = [(b"sandbox_stop", "mute")]
    assert re.search(f"{said}.*may have run", client.failure("sandbox_stop", id="any"))


def test_progress_and_cancellation_pass_through_and_nothing_else_does(bridge, account, front):
    client = bridge(PCC_BRIDGE_KEY=account()[1], PSBX_TOOL_TIMEOUT_SEC="1920")
    box = client.call("sandbox_start")["id"]
    meta = {"progressToken": "mine", "conversation": "private words"}
    review = {"name": "sandbox_review", "arguments": {"what": "Try it"}, "_meta": meta}
    waiting = client.begin("tools/call", **review)
    progress = client.wait("method", "notifications/progress")["params"]
    assert progress["progressToken"] == "mine" and not front.count(b"private words")
    world.run("pcc-review", "submit", re.search(r"r-\w+", progress["message"])[0], "--text=Good")
    answer = client.wait("id", waiting)["result"]["structuredContent"]
    assert (answer["report"]["text"], answer["callerWaitMaxSec"]) == ("Good", 1800)

    review["arguments"] = {"what": "Try this too"}
    waiting = client.begin("tools/call", **review)
    again = re.search(
        r"r-\w+", client.wait("method", "notifications/progress")["params"]["message"]
    )
    client.send(method="notifications/cancelled", params={"requestId": waiting})
    world.eventually(lambda: front.count(b"notifications/cancelled"))
    world.eventually(lambda: not any(b"Try this too" in it.body for it in list(front.under_way)))
    assert client.call("sandbox_review", reviewId=again[0], waitSec=0)["state"] == "open"
    assert client.heard == [], "progress that nobody asked for, or a reply to a cancelled call"

    def states():
        return [step["state"] for step in client.call("sandbox_status", id=box)["steps"]]

    running = client.begin(
        "tools/call", name="sandbox_exec", arguments={"id": box, "cmd": "sleep 600"}
    )
    world.eventually(lambda: states() == ["running"])
    client.send(method="notifications/cancelled", params={"requestId": running})
    world.eventually(lambda: states() == ["stopped"])


def test_it_beats_from_its_first_call_on_and_leaves_however_it_ends(bridge, account, front, server):
    key, endings = account()[1], (None, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
    hurried = (
        "from pcc_mcp.bridge import heartbeat; heartbeat.BEAT_SECONDS = 0.3;"
        "from pcc_mcp.__main__ import main; main()"
    )
    for ends, number in enumerate(endings, 1):
        program = ("pcc-mcp",) if number else (sys.executable, "-c", hurried)
        own = {"PCC_BRIDGE_KEY": key, "PCC_AGENT_ID": f"agent{number}"}
        client = bridge(*program, "bridge", server.origin, **own)
        world.eventually(lambda client=client: "sandbox_exec" in client.tools())
        if number:
            client.process.send_signal(number)
            assert client.process.wait(timeout=60) == 128 + number
        else:
            assert not front.count(b"/heartbeat")
            box = client.call("sandbox_start")["id"]
            assert "resumed" not in client.call("sandbox_review", what="Try", waitSec=0)["next"]
            world.eventually(lambda: front.count(b"/v1/agents/agentNone/heartbeat") >= 2)
            assert client.close() == 0
        assert front.count(f"/v1/agents/agent{number}/leave".encode()) == 1
        assert sum(it.method == "DELETE" for it in front.seen) == ends, "its session was left open"
    assert boxes.ask("show", box)[0]["presence"] == "left"
    assert os.listdir(os.environ["HOME"]) == [".gitconfig"], "a client's settings were touched"
    assert (heartbeat.BEAT_SECONDS, presence.SILENT_AFTER) == (60, 180)


def test_a_proxy_gets_no_key_that_travels_in_the_clear(bridge, account, server):
    with Proxy() as elsewhere:
        proxies = {"HTTP_PROXY": elsewhere.origin, "ALL_PROXY": elsewhere.origin}
        assert bridge(PCC_BRIDGE_KEY=account()[1], **proxies).call("sandbox_list") == {"boxes": []}
        assert "/authorize?" in bridge(**proxies).call("parallelsandbox_connect")["url"]
        assert elsewhere.seen == []
    for name, value in (("ALL_PROXY", "ftp://127.0.0.1:1"), ("SSL_CERT_FILE", "missing")):
        assert (
            name in world.run("pcc-mcp", "bridge", server.url, env={name: value}, status=2).stderr
        )


def test_calls_share_a_connection(bridge, account, server):
    past_the_proxy = ("pcc-mcp", "bridge", f"http://127.0.0.1:{server.port}")
    client = bridge(*past_the_proxy, PCC_BRIDGE_KEY=account()[1], **warm.COLD)
    ports = []
    for _ in range(20):
        client.failure("sandbox_exec")
        held = psutil.Process(client.process.pid).net_connections()
        ports += [it.laddr.port for it in held]
    # One of them is the server's own stream.
    assert Counter(ports).most_common(2)[1][1] > 2


def test_a_wrong_key_is_named_and_opens_no_browser(bridge):
    client = bridge(PCC_BRIDGE_KEY="wrong")
    assert client.tools() == {"parallelsandbox_connect"}
    assert "refused the key" in client.failure("parallelsandbox_connect")
    assert not Path("opened").exists()


def test_the_adapters_variables_count_only_for_their_own_server(monkeypatch):
    def read(url=None):
        return Endpoint.read(url, Config(None))

    for url in (None, "http://boxes.example/mcp", "boxes.example", "https://me:secret@x.example"):
        with pytest.raises(UsageError):
            read(url)
    monkeypatch.setenv("PARALLELSANDBOX_API_KEY", "theirs")
    assert read()[:3] == (HOSTED_MCP, HOSTED_API, "theirs")
    monkeypatch.setenv("PARALLELSANDBOX_MCP_URL", "https://mcp.example/mcp")
    monkeypatch.setenv("PARALLELSANDBOX_API_URL", "https://api.example/")
    assert read()[:3] == ("https://mcp.example/mcp", "https://api.example", "theirs")
    other = read("https://other.example")
    assert other[:3] == ("https://other.example/mcp", "https://other.example", None)
    assert [other.wait_for(tool) / 60 for tool in ("sandbox_takeover", "sandbox_exec")] == [31, 65]
