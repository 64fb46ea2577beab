import os
import socket
import stat
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from board.running import Board
from support import warm, world


def test_only_the_token_or_its_cookie_gets_in_and_the_cookie_cannot_act(repo, board):
    (review,) = world.records("pcc-review", "request", "--what", "Try the kettle")
    link = urlsplit(review["url"]).path
    assert review["url"] == board.address + link
    for path in ("/", link, "/attachments/a-1", "/logs/t", "/changes/x", "/?token=", "/?token=%ff"):
        refused = board.request(path, token=False)
        assert (refused.status, refused.getheader("Set-Cookie")) == (401, None)
        assert "board/token" in refused.text
        assert "kettle" not in refused.text

    cookie = board.request(f"/?token={board.token}", token=False).getheader("Set-Cookie")
    assert "HttpOnly" in cookie
    browser = {"token": False, "Cookie": cookie.partition(";")[0]}
    page = board.request(link, **browser)
    assert "Try the kettle" in page.text
    assert "default-src 'none'" in page.getheader("Content-Security-Policy")
    assert board.token not in cookie + page.text
    assert board.post(link, {"text": "Forged"}, **browser).status == 401

    for foreign in ({"Host": "rebound.example"}, {"Origin": "http://127.0.0.1:1"}, {"Host": "["}):
        assert board.request(link, **foreign).status == 403
        assert board.post(link, {"text": "Forged"}, **foreign).status == 403
    assert board.request(link, Host="localhost:9").status == 200
    assert world.records("pcc-review", "show", review["id"])[0]["state"] == "open"

    for path in ("/nothing", "/reviews/r-0", "/reviews/-", "/changes/--help", "/reviews/%00"):
        assert board.request(path).status == 404, path


def test_links_lead_to_a_running_board_and_the_token_outlasts_it(repo, scratch):
    folder = scratch / "pcc/board"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    world.run("parallel-cc", "config", "set", "--global", "board.url", f"http://localhost:{port}")
    with Board(repo, "--no-open") as first:
        assert (folder / "url").read_text() == f"http://localhost:{port}\n"
        refused = world.run("parallel-cc", "board", "--port", port, status=3)
        assert "Give another --port" in refused.stderr
        second = Board(scratch, "--no-open")
        assert (folder / "url").read_text() == f"{first.address}\n"
    with second:
        assert second.token == first.token
        assert "outside a repository" in second.request().text
        world.eventually((folder / "url").exists)
        assert (folder / "url").read_text() == f"{second.address}\n"
    assert (first.process.returncode, os.listdir(folder)) == (0, ["token"])
    assert stat.S_IMODE((folder / "token").stat().st_mode) == 0o600


def test_the_browser_is_started_with_a_ticket_that_works_once_on_loopback(repo, scratch):
    world.write(scratch, {"browser": '#!/bin/sh\necho "$1" >"$0.tmp" && mv "$0.tmp" "$0.url"\n'})
    (scratch / "browser").chmod(0o755)
    with Board(
        repo, "--port", "0", env=os.environ | {"BROWSER": f"{scratch}/browser"} | warm.COLD
    ) as board:
        world.eventually(Path(scratch, "browser.url").exists)
        path = Path(scratch, "browser.url").read_text().strip().removeprefix(board.address)
        assert board.token not in path
        assert board.token in board.request(path, token=False).text
        assert board.request(path, token=False).status == 401
        sockets = psutil.Process(board.process.pid).net_connections()
        assert {one.laddr.ip for one in sockets} == {"127.0.0.1"}
