"""OAuth, between the bridge and the server."""

import json
import socket
import time
from pathlib import Path
from urllib.parse import urlencode

import anyio
import pytest
from mcp.client.oauth import OAuthError

from pcc_common.errors import PccError
from pcc_mcp.bridge import sign_in
from pcc_mcp.bridge.tokens import TokenFile
from pcc_mcp.remote import keys
from support import world
from support.remote import fetch

CONNECT = "parallelsandbox_connect"
FORM = {"Content_Type": "application/x-www-form-urlencoded"}


def consent(link, **answer):
    """Does what a browser would, and gives the last page."""
    page = fetch(link).headers["Location"]
    return fetch(fetch(page, "POST", urlencode(answer), **FORM).headers["Location"]).body


def token_file():
    [file] = Path("laptop/bridge").glob("*.json")
    return file


def tokens(**changes):
    saved = json.loads(token_file().read_text()) | changes
    token_file().write_text(json.dumps(saved))
    return saved


def expire(db):
    db.update("remote_tokens", keys.digest(tokens()["access_token"]), {"expires_at": 0})


def signed_in(client, key):
    assert b"Signed in" in consent(client.call(CONNECT)["url"], answer="allow", key=key)
    world.eventually(lambda: client.call(CONNECT)["connected"])
    return client


def test_eight_bridges_open_one_tab_and_make_one_refresh(bridge, account, front, db):
    clients = [bridge() for _ in range(8)]
    for client in clients:
        assert client.tools() == {CONNECT}
        assert not client.call(CONNECT)["connected"]
    [link] = world.eventually(
        lambda: Path("opened").exists() and Path("opened").read_text().split()
    )
    consent(link, answer="allow", key=account()[1])
    for client in clients:
        client.wait("method", "notifications/tools/list_changed")
        assert "sandbox_start" in client.tools()
    assert token_file().stat().st_mode & 0o777 == 0o600

    # First by the bridge's own clock, then only by the server's.
    for refreshes, known in enumerate(({"expires_at": time.time() - 1}, {}), 1):
        tokens(**known)
        expire(db)
        calls = [client.begin("tools/call", name="sandbox_list") for client in clients]
        for client, call in zip(clients, calls, strict=True):
            assert client.wait("id", call)["result"]["structuredContent"] == {"boxes": []}
        assert front.count(b"grant_type=refresh_token") == refreshes
    assert Path("opened").read_text().split() == [link]


def test_a_bridge_whose_sign_in_was_cancelled_gets_its_tools_from_anothers(bridge, account):
    cancelled, other = bridge(), bridge()
    assert cancelled.tools() == {CONNECT}
    assert b"cancelled" in consent(cancelled.call(CONNECT)["url"], answer="cancel")
    signed_in(other, account()[1])
    cancelled.wait("method", "notifications/tools/list_changed")
    assert "sandbox_start" in cancelled.tools()


def test_a_sign_in_gives_up_after_five_minutes_and_is_for_one_endpoint(server, monkeypatch):
    assert sign_in.WAIT_SECONDS == 300
    monkeypatch.setattr(sign_in, "WAIT_SECONDS", 0.01)
    monkeypatch.setenv("BROWSER", "true")
    saved, links = TokenFile(server.url), []
    with pytest.raises(PccError, match="nobody signed in"):
        anyio.run(sign_in.sign_in, saved, None, links.append)
    assert "code_challenge=" in links[0] and not saved.read()
    assert saved.path != TokenFile(f"{server.origin}/dev/mcp").path


def test_a_lost_refresh_reply_leads_to_a_new_sign_in(bridge, account, front, db):
    _, key = account()
    client = signed_in(bridge(), key)
    used = tokens()["refresh_token"]
    expire(db)
    front.faults = [(b"grant_type=refresh_token", "drop")]
    assert "/authorize?" in client.failure("sandbox_list")
    assert used not in token_file().read_text()

    assert b"cancelled" in consent(client.call(CONNECT)["url"], answer="cancel")
    world.eventually(lambda: CONNECT in client.failure("sandbox_list"))
    assert signed_in(client, key).call("sandbox_list") == {"boxes": []}
    assert front.count(used.encode()) == 1


def test_tokens_rotate_survive_being_offline_and_die_with_their_key(
    bridge, account, server, db, monkeypatch
):
    name, key = account()
    client = signed_in(bridge(), key)
    first = tokens()
    stored = b"".join(file.read_bytes() for file in Path(server.env["PCC_HOME"]).glob("state.db*"))
    assert first["access_token"].encode() not in stored
    assert first["refresh_token"].encode() not in stored

    def refresh(token):
        form = {"grant_type": "refresh_token", "client_id": first["client"]["client_id"]}
        body = urlencode(form | {"refresh_token": token})
        return json.loads(fetch(f"{server.origin}/token", "POST", body, **FORM).body)

    def opens(token):
        return fetch(f"{server.origin}/v1/agents/a/leave", "POST", key=token).status == 200

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        away = {"token_endpoint": f"http://127.0.0.1:{closed.getsockname()[1]}/token"}
        tokens(expires_at=1, authorization_server=first["authorization_server"] | away)
        monkeypatch.setenv("PCC_HOME", "laptop")
        with pytest.raises(OAuthError):
            anyio.run(TokenFile(server.url).access_token)
    assert tokens()["refresh_token"] == first["refresh_token"]

    second = refresh(first["refresh_token"])
    assert opens(second["access_token"]) and not opens(second["refresh_token"])
    assert refresh(first["refresh_token"])["error"] == "invalid_grant"
    assert not opens(second["access_token"])

    token_file().unlink()
    assert "/authorize?" in client.failure("sandbox_pull", id="x", path=".", localPath=".")
    signed_in(client, key)
    keys.revoke(db, name)
    keys.add(db, name)
    assert not opens(tokens()["access_token"])
    assert refresh(tokens()["refresh_token"])["error"] == "invalid_grant"
