"""The HTTP server with API keys."""

import http.client
import io
import json
import os
import socket
import ssl
import tarfile
import time
from contextlib import ExitStack
from pathlib import Path

import anyio
import pytest

from pcc_common.errors import Refused
from pcc_mcp import calls
from pcc_mcp.remote import accounts, downloads, keys, limits
from review.samples import PICTURE
from support import boxes, remote, warm, world
from support.remote import Direct, fetch


def tar_gz(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def test_a_key_is_shown_once_stored_hashed_and_replaced_only_after_revoking(scratch):
    key = remote.add_key("ada")
    assert "revoke it first" in world.run("pcc-mcp", "keys", "add", "ada", status=2).stderr
    assert "cannot name" in world.run("pcc-mcp", "keys", "add", "a@b", status=2).stderr
    listed = world.run("pcc-mcp", "keys", "list").stdout
    assert key not in listed
    assert not any(key.encode() in file.read_bytes() for file in scratch.glob("pcc/state.db*"))
    assert world.records("pcc-mcp", "keys", "revoke", "-", stdin=listed)[0]["revoked_at"]
    assert remote.add_key("ada") != key


def test_files_go_up_and_come_down_and_a_restart_loses_nothing(server, account, db):
    _, key = account()
    client = Direct(server.url, key)
    box = client.call("sandbox_start", name="web")
    assert box["name"] == "web"
    upload = f"{server.origin}/v1/boxes/{box['id']}/sync?dest="
    assert fetch(upload + "my%20app", "POST", tar_gz({"a/b.txt": b"hi"}), key).status == 200
    for dest, body in (("../x", tar_gz({})), ("/etc", tar_gz({})), ("x", b"no archive")):
        assert fetch(upload + dest, "POST", body, key).status == 400
    file = client.call("sandbox_get", id="web", path="my app/a/b.txt")
    assert (file["text"], file["archive"]) == ("hi", False)
    assert "no such file" in client.failure("sandbox_get", id="web", path=server.env["PCC_HOME"])
    assert fetch(upload + "-", "POST", tar_gz({"c": b""}), key).status == 200
    assert client.call("sandbox_get", id="web", path="-")["archive"]
    for tool, where in (("sandbox_sync", {}), ("sandbox_pull", {"path": "x"})):
        said = client.failure(tool, id="web", localPath="/etc", **where)
        assert f"pcc-mcp bridge {server.url}" in said

    server.kill()
    server.start()
    folder = Direct(server.url, key).call("sandbox_get", id="web", path="my app")
    with tarfile.open(fileobj=io.BytesIO(fetch(folder["url"]).body)) as archive:
        assert folder["archive"] and archive.extractfile("my app/a/b.txt").read() == b"hi"
    assert fetch(file["url"]).body == b"hi"

    copy = downloads.find(db, file["url"].rpartition("/")[2])
    assert 86000 < copy.expires_at - time.time() <= 86400
    db.update("remote_downloads", copy.id, {"expires_at": time.time() - 1})
    assert b"expired" in fetch(file["url"]).body
    downloads.prune(db)
    assert not copy.file.exists() and fetch(folder["url"]).status == 200


def test_every_tool_and_route_refuses_a_missing_revoked_or_other_accounts_key(server, account, db):
    (name, key), (_, other_key) = account(), account()
    ada, bob = Direct(server.url, key, X_Pcc_Tool_Timeout="1920"), Direct(server.url, other_key)
    box = ada.call("sandbox_start", name="web")["id"]
    asked = ada.call("sandbox_review", id="web", what="Try it", waitSec=0)
    review = asked["reviewId"]
    assert asked["callerWaitMaxSec"] == 1800
    assert "It opens once `pcc board` runs" in asked["next"]
    assert bob.call("sandbox_review", what="Mine", waitSec=0)["callerWaitMaxSec"] == 25
    Path("notes.txt").write_text("private")
    [report] = world.records("pcc-review", "submit", review, "--text=No", "--attach=notes.txt")
    assert report["repo"] is None
    assert "there is no review" in bob.failure("sandbox_report", reportId=review)
    assert "there is no review" in bob.failure("sandbox_review", reviewId=review)
    [attachment] = ada.call("sandbox_status", id=box)["reports"][0]["attachments"]
    assert fetch(attachment["url"]).body == b"private" and attachment["path"] is None
    bob.call("sandbox_feedback", text="Slow")
    assert world.records("pcc-review", "feedback")[0]["labels"]["account"] != name
    link = ada.call("sandbox_get", id=box, path=".")["url"]
    [local] = boxes.ask("create", "--name", "local")

    tools = {tool["name"]: tool["inputSchema"] for tool in ada.ask("tools/list")["tools"]}
    assert all(tool.startswith(("sandbox_", "logs_")) for tool in tools)
    for tool, schema in tools.items():
        if "id" in schema["properties"]:
            given = dict.fromkeys(schema.get("required", ()), "x") | {"id": box}
            given |= {"what": "x"} if "what" in schema["properties"] else {}
            said = bob.failure(tool, **given)
            assert "there is no" in said or "needs the bridge" in said, tool
    for hidden in ("web", f"web@{name}", local["id"], "local", "-"):
        assert "there is no box" in bob.failure("sandbox_stop", id=hidden)
    assert bob.call("sandbox_list", all=True) == {"boxes": []}
    assert bob.call("sandbox_start", name="web")["id"] != box
    upload = f"{server.origin}/v1/boxes/{box}/sync"
    assert fetch(upload, "POST", tar_gz({}), other_key).status == 404
    assert fetch(link, key=other_key).status == 404
    bob.headers = ada.headers
    assert bob.post(id=1, method="tools/list").status == 404
    assert ada.call("sandbox_status", id=box)["state"] == "running"

    keys.revoke(db, name)
    signs = [
        f"{server.origin}/v1/agents/a/{word}"
        for word in ("heartbeat", "leave", "reviews", f"reviews/{review}/delivered")
    ]
    for url in (server.url, upload, link, *signs, f"{server.origin}/added-later"):
        for method in ("GET", "POST", "DELETE"):
            for credential in (None, key, "wrong"):
                reply = fetch(url, method, key=credential, **ada.headers)
                assert reply.status == 401
                assert "resource_metadata" in reply.headers["WWW-Authenticate"]


@pytest.mark.parametrize(
    "words",
    [
        calls.argv("session list"),
        calls.argv("sync push", "/etc", "."),
        calls.argv("review submit", "r-1", attach="/etc/passwd"),
        calls.argv("sandbox exec", "box", "env", env="E2B_API_KEY"),
        calls.argv("sandbox create", allow_host="127.0.0.1:22"),
        calls.argv("sandbox create", provider="e2b"),
        calls.argv("review list", repo="/srv/repo"),
    ],
)
def test_a_tool_added_later_cannot_reach_the_host(words):
    async def attempt():
        account = accounts.Account("ada", limits.Limits(1, 1, 1, []))
        call = accounts.AccountCall(accounts.RemoteCaller(account, keys.Key("", "ada", 0), None))
        await call.run(words, pytest.fail, pytest.fail)

    with pytest.raises(Refused):
        anyio.run(attempt)


def test_limits_are_refused_quickly_and_clearly(server, account):
    _, key = account()
    client = Direct(server.url, key)
    box = client.call("sandbox_start")["id"]
    client.call("sandbox_start")
    assert "2 boxes at once" in client.failure("sandbox_start")

    upload = f"/v1/boxes/{box}/sync"
    for path in ("/mcp", upload, "/register", "/consent"):
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
        # No body follows, so the answer cannot be waiting for it.
        headers = {"Authorization": f"Bearer {key}", "Content-Length": str(1 << 40)}
        connection.request("POST", path, headers=headers)
        reply = connection.getresponse()
        assert reply.status == 413 and b"iB" in reply.read()
        connection.close()
        assert (
            fetch(
                f"http://127.0.0.1:{server.port}{path}", "POST", iter([bytes(600_000)] * 2), key
            ).status
            == 413
        )
    assert "100 kB" in client.failure("sandbox_exec", id=box, cmd="#" * 200_000)
    client.call(
        "sandbox_exec", id=box, cmd="head -c 9000000 /dev/zero > big; head -c 1000000 big > ok"
    )
    assert "limit of 1 MiB" in client.failure("sandbox_get", id=box, path="big")
    links = [client.call("sandbox_get", id=box, path="ok")["url"] for _ in range(5)]
    assert [fetch(link).status for link in links] == [401, 200, 200, 200, 200]
    assert fetch(server.url, "POST", {}, key, Origin="https://elsewhere.example").status == 403
    assert fetch(server.url, "POST", {}, key, Host="elsewhere.example").status == 421


def test_an_account_that_has_used_up_its_sessions_holds_up_no_other(server, account):
    _, key = account()
    first, *_ = (Direct(server.url, key) for _ in range(40))
    hello = {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": remote.HELLO}
    refused = fetch(server.url, "POST", hello, key)
    assert refused.status == 429
    assert "remote.maxSessions" in json.loads(refused.body)["error"]["message"]
    assert first.tools() == Direct(server.url, account()[1]).tools()
    assert fetch(server.url, "DELETE", key=key, **first.headers).status == 200
    assert fetch(server.url, "POST", hello, key).status == 200


def test_a_report_is_read_again_without_taking_the_box_or_another_report(server, account):
    _, key = account()
    asker, reader = (Direct(server.url, key, X_Psbx_Agent=name) for name in ("asker", "reader"))
    box = asker.call("sandbox_start")["id"]
    old, new = (asker.call("sandbox_review", id=box, what=n, waitSec=0)["reviewId"] for n in "12")
    talk = "WEBVTT\n\n00:01.000 --> 00:02.000\nHere\n"
    world.write(".", {"talk": talk, "film": b"\x1a\x45\xdf\xa3\0", "frame": PICTURE})
    media = ("--attach=talk", "--attach=film", "--frame", "frame", "1.5", "It flickers")
    world.run("pcc-review", "submit", old, *media)
    assert [it["id"] for it in asker.call("sandbox_status", id=box)["reports"]] == [old]
    world.run("pcc-review", "submit", new, "--verdict=approve")
    fetch(f"{server.origin}/v1/agents/asker/leave", "POST", key=key)

    talk, film, frame = reader.call("sandbox_report", id=box, reportId=old)["attachments"]
    assert talk["segments"] == [{"startSeconds": 1, "endSeconds": 2, "text": "Here"}]
    assert (film["kind"], fetch(film["url"]).body) == ("recording", Path("film").read_bytes())
    assert (frame["timeSeconds"], frame["note"], frame["shown"]) == (1.5, "It flickers", True)
    status = asker.call("sandbox_status", id=box)
    assert (status["presence"], [it["id"] for it in status["reports"]]) == ("left", [new])


def test_the_server_is_not_held_to_a_logins_few_open_files():
    limited = f'#!/bin/sh\nulimit -Sn 100\nexec "{world.COMMANDS}/pcc-mcp" "$@"\n'
    world.write(".", {"bin/pcc-mcp": limited})
    os.chmod("bin/pcc-mcp", 0o755)
    with remote.Server(env=warm.COLD) as server, ExitStack() as idle:
        for _ in range(120):
            idle.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        assert Direct(server.url, remote.add_key("ada")).call("sandbox_list") == {"boxes": []}


def test_a_server_whose_store_was_replaced_admits_nobody(scratch):
    key = remote.add_key("ada")
    with remote.Server() as server:
        client = Direct(server.url, key)
        (scratch / "pcc").rename(scratch / "old")
        refused = client.post(id=1, method="tools/list")
        assert refused.status == 503 and b"start it again" in refused.body


def test_a_box_shows_whether_its_agent_is_there(server, account):
    (_, key), (_, other_key) = account(), account()
    first = Direct(server.url, key, X_Psbx_Agent="one")
    box = first.call("sandbox_start")
    assert box["presence"] == "present"

    def after(word, agent="one", key=key):
        assert fetch(f"{server.origin}/v1/agents/{agent}/{word}", "POST", key=key).status == 200
        return boxes.ask("show", box["id"])[0]["presence"]

    os.utime(Path(os.environ["PCC_HOME"], "presence", box["id"]), (0, time.time() - 181))
    assert after("leave", key=other_key) == "silent"
    assert after("heartbeat") == "present"
    assert after("leave") == "left"
    Direct(server.url, key, X_Psbx_Agent="two").call("sandbox_exec", id=box["id"], cmd="true")
    assert after("leave") == "present"


def test_another_address_needs_tls_and_an_account_has_a_rate(scratch):
    for flags, way_out in (
        (["--host", "0.0.0.0"], "--behind-proxy"),
        (["--behind-proxy"], "--url"),
        (["--url", "http://boxes.example"], "https://"),
    ):
        assert way_out in world.run("pcc-mcp", "serve", "--http", *flags, status=2).stderr
    subject = ("-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1")
    files = ("-keyout", "key.pem", "-out", "cert.pem")
    world.run(
        world.needs("openssl"),
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:prime256v1",
        "-nodes",
        *subject,
        *files,
    )
    ada, bob = remote.add_key("ada"), remote.add_key("bob")
    tls = ("--tls-cert", "cert.pem", "--tls-key", "key.pem")
    with remote.Server(*tls, env={"PCC_REMOTE_REQUESTS_PER_MINUTE": "1"}) as server:
        assert server.url.startswith("https://")
        trust = ssl.create_default_context(cafile="cert.pem")
        connection = http.client.HTTPSConnection("127.0.0.1", server.port, context=trust)
        for key, status in ((ada, 200), (bob, 200), (ada, 429)):
            connection.request(
                "POST", "/v1/agents/a/leave", b"", {"Authorization": f"Bearer {key}"}
            )
            reply = connection.getresponse()
            said = json.load(reply)
            assert reply.status == status
        assert "Try again in" in said["error"] and int(reply.headers["Retry-After"]) > 0
        connection.close()
