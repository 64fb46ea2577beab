import json
import os
import re
import sys
from pathlib import Path

import psutil
import pytest

from pcc_common.state import store
from support import warm, world


def children_of(client):
    return psutil.Process(client.server.pid).children()


def test_an_agent_sees_its_peers_claims_files_and_sends_messages(repo, agents, connect):
    lead, auth = agents.start(repo, "lead"), agents.start(repo, "auth")
    client = connect(auth["path"])
    manual = (world.ROOT / "docs/mcp.md").read_text()
    listed = dict(re.findall(r"^\| `(\w+)` \|(.*?)\|", manual, re.M))
    assert listed.keys() == client.tools.keys()
    for name, tool in client.tools.items():
        assert "Use " in tool["description"]
        assert {"readOnlyHint", "destructiveHint"} <= tool["annotations"].keys()
        assert all(f"`{it}`" in listed[name] for it in tool["inputSchema"]["properties"]), name

    status = client.call("get_parallel_status", repo_path=str(repo))
    assert status["totalSessions"] == 2
    assert [(s["pid"], s["isMainRepo"], s["isAlive"]) for s in status["sessions"]] == [
        (lead["pid"], True, True),
        (auth["pid"], False, True),
    ]
    me = client.call("get_my_session")
    assert (me["sessionId"], me["worktreeName"], me["parallelSessions"]) == (auth["id"], "auth", 2)
    assert [w["name"] for w in client.call("list_workspaces")["workspaces"]] == ["auth"]

    world.run("pcc-claim", "add", "--mode", "exclusive", "db/", "bad\udcff")
    refused = client.call("claim_files", files=["a.py", "db/1.sql"])
    assert (refused["success"], refused["claims"]) == (False, [])
    [held] = client.call("check_file_conflicts", files=["db/1.sql", "a.py"])["conflicts"]
    assert (held["file"], held["claimedBy"], held["sessionId"]) == ("db/1.sql", "lead", lead["id"])
    odd = ["--force", "-", "two\nlines"]
    taken = client.call("claim_files", files=odd, mode="exclusive", reason="--json")
    assert [(c["file"], c["reason"]) for c in taken["claims"]] == [(f, "--json") for f in odd]
    assert client.call("list_file_claims")["totalClaims"] == 5
    assert client.call("release_files", files=[])["released"] == []
    assert sorted(client.call("release_files", files=["."])["released"]) == sorted(odd)

    sent = client.call("send_message", to="lead", text="--to all", wake=True)
    assert sent == {"sent": 1, "waiting": {"lead": "no hook of its agent has reported yet"}}
    assert world.records("pcc-session", "inbox")[0]["text"] == "--to all"
    world.run("pcc-session", "send", "--to", "auth", "Go ahead")
    [message] = client.call("read_messages")["messages"]
    assert (message["from"], message["text"]) == ("lead", "Go ahead")
    assert client.call("read_messages")["messages"] == []


def test_a_failure_is_a_tool_error_with_its_cause_and_the_server_goes_on(repo, agents, connect):
    client = connect(repo)
    assert "no session" in client.failure("get_my_session")
    agents.start(repo, "lead")
    assert "outside the repository" in client.failure("claim_files", files=["../elsewhere"])
    assert "mode" in client.failure("claim_files", files=["a"], mode="mine")
    assert "checkOnly" in client.failure("rebase_assist", dryRun=True)
    assert "NUL" in client.failure("send_message", to="le\0ad", text="Hello")
    assert "no tool named" in client.reply(client.begin("nothing"))["error"]["message"]
    client.server.stdin.write(b"not JSON\n")
    assert client.call("get_my_session")["worktreeName"] is None
    for file in Path(os.environ["PCC_HOME"]).glob("state.db*"):
        file.write_text("not a database" * 100)
    assert "doctor" in client.failure("list_file_claims")
    assert client.close() == 0


def test_calls_run_side_by_side_and_a_cancelled_one_ends_its_child(repo, agents, connect):
    agents.start(repo, "lead")
    auth = agents.start(repo, "auth")
    world.run("pcc-claim", "add", "--mode", "exclusive", "a.py")
    quick = "from pcc_mcp import __main__, server; server.PROGRESS_SECONDS = 0.2; __main__.main()"
    client = connect(auth["path"], [sys.executable, "-c", quick], **warm.COLD)
    arguments = {"files": ["a.py", "b.py"], "waitSec": 600}
    params = {"name": "claim_files", "arguments": arguments, "_meta": {"progressToken": "p"}}
    waiting = client.request("tools/call", **params)
    while "claimed exclusively by lead" not in json.dumps(client.notifications):
        client.listen()
    assert client.call("list_file_claims")["totalClaims"] == 1
    client.send(method="notifications/cancelled", params={"requestId": waiting})
    world.eventually(lambda: not children_of(client))
    assert client.call("list_file_claims", mine=True)["claims"] == []

    client.call("claim_files", files=["c.py"])
    with store.connect().transaction():  # The release is held up until it has been cancelled.
        releasing = client.begin("release_files", files=["c.py"])
        world.eventually(lambda: children_of(client))
        client.send(method="notifications/cancelled", params={"requestId": releasing})
        client.reply(client.request("ping"))
    world.eventually(lambda: not children_of(client))
    assert client.call("list_file_claims", mine=True)["claims"] == []

    client.begin("claim_files", **arguments)
    [child] = world.eventually(lambda: children_of(client))
    assert client.close() == 0
    assert not child.is_running()


@pytest.mark.cold
def test_the_server_finds_its_agents_session_by_process_in_a_shared_checkout(repo, agents, connect):
    lead = agents.start(repo, "lead")
    client = connect(repo)
    assert client.call("get_my_session")["name"] == "lead"
    world.run("pcc-session", "start", "--pid", os.getpid(), "--name", "plain", "--here")
    assert client.call("claim_files", files=["a.py"])["claims"][0]["claimedBy"] == "plain"
    named = connect(repo, PARALLEL_CC_SESSION_ID=lead["id"])
    assert named.call("get_my_session")["name"] == "lead"
