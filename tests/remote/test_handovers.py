"""Through the bridge: a name that passes to another box, and work that passes to a person."""

import os
import re

from pcc_mcp.remote.address import Address
from review.samples import PICTURE
from support import remote, world


def test_a_pull_knows_a_box_by_either_name_and_from_its_namesake(bridge, account, repo):
    client = bridge(PCC_BRIDGE_KEY=account()[1])
    box = client.call("sandbox_start", name="web")["id"]
    world.write(repo, {"draft": "first"})
    client.call("sandbox_sync", id="web", localPath=str(repo))
    client.call("sandbox_exec", id=box, cmd="echo the only copy > draft")
    assert client.call("sandbox_pull", id=box, path=".", localPath=str(repo))["conflicts"] == 0
    client.call("sandbox_sync", id="web", localPath=str(repo))

    client.call("sandbox_stop", id="web")
    client.call("sandbox_start", name="web")
    client.call("sandbox_exec", id="web", cmd="echo other > draft")
    assert client.call("sandbox_pull", id="web", path=".", localPath=str(repo))["conflicts"] == 1
    assert (repo / "draft").read_text() == "the only copy\n"


def test_a_box_that_a_person_has_says_so_and_takes_no_files(bridge, account, repo):
    client = bridge(PCC_BRIDGE_KEY=account()[1])
    box = client.call("sandbox_start", name="web")["id"]
    meta = {"progressToken": 1}
    asked = client.begin("tools/call", name="sandbox_takeover", arguments={"id": "web"}, _meta=meta)
    progress = client.wait("method", "notifications/progress")["params"]
    assert progress["message"].endswith(f"pcc-sandbox shell {box}")
    world.eventually(lambda: client.call("sandbox_status", id=box)["held"])
    assert "a person has the box" in client.failure("sandbox_sync", id=box, localPath=str(repo))

    world.run("pcc-sandbox", "handback", box)
    assert client.wait("id", asked)["result"]["structuredContent"]["state"] == "handed_back"
    assert not client.call("sandbox_status", id=box)["held"]
    assert client.call("sandbox_exec", id=box, cmd="ls -A")["stdout"] == ""


def test_a_review_that_is_cut_off_is_named_and_codex_gets_its_images(
    bridge, account, server, scratch, monkeypatch
):
    key = account()[1]
    client = bridge(PCC_BRIDGE_KEY=key, PCC_TOOL_TIMEOUT_SEC="1920")
    client.tools()
    review = {"name": "sandbox_review", "arguments": {"what": "Try it"}}
    asked = client.begin("tools/call", **review, _meta={"progressToken": 1})
    client.wait("method", "notifications/progress")
    server.kill()
    server.start()
    said = client.wait("id", asked)["result"]["content"][0]["text"]
    [review_id] = set(re.findall(r"\br-[0-9a-f]{12}", said))

    world.write(scratch, {"a.png": PICTURE})
    world.run("pcc-review", "submit", review_id, "--text=No", "--attach", scratch / "a.png")
    monkeypatch.setitem(remote.HELLO, "clientInfo", {"name": "codex-mcp-client", "version": "1"})
    codex = bridge(PCC_BRIDGE_KEY=key)
    for one, is_structured in ((client, True), (codex, False)):
        result = one.result("sandbox_report", reportId=review_id)
        assert [part["type"] for part in result["content"]] == ["text", "image"]
        assert ("structuredContent" in result) == is_structured
    assert "structuredContent" in codex.result("sandbox_list")


def test_a_tls_key_that_boxes_can_read_is_warned_of(monkeypatch, capfd):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    for key, is_warned in (("/usr/local/pcc/key.pem", True), ("/srv/pcc/key.pem", False)):
        Address(certificate="/etc/pcc/chain.pem", private_key=key).check()
        assert ("any account can read" in capfd.readouterr().err) == is_warned
