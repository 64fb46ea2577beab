import base64
import json
import os
import sys
from types import SimpleNamespace

import anyio
import pytest

from pcc_common.errors import PccError
from pcc_mcp import server
from pcc_mcp.calls import Call
from pcc_mcp.children import Place
from pcc_mcp.tools import boxes, reviews
from review.samples import PICTURE
from support import world


def begin_with_progress(client, tool, **arguments):
    meta = {"progressToken": "p"}
    return client.request("tools/call", name=tool, arguments=arguments, _meta=meta)


def test_a_round_is_handed_off_resumed_cancelled_and_answered_on_one_card(repo, connect, scratch):
    client = connect(repo)
    asked = client.call("sandbox_review", what="Try it", links=["http://localhost/"], waitSec=0)
    review_id = asked["reviewId"]
    assert (asked["state"], asked["waitSec"], asked["callerWaitMaxSec"]) == ("open", 0, 25)
    assert client.call("sandbox_review", reviewId=review_id, waitSec=1)["report"] is None
    assert "no report yet" in client.failure("sandbox_report", reportId=review_id)
    assert "give what" in client.failure("sandbox_review")

    waiting = begin_with_progress(client, "sandbox_review", reviewId=review_id)
    assert asked["url"] in client.notification("notifications/progress")["message"]
    client.send(method="notifications/cancelled", params={"requestId": waiting})

    world.write(scratch, {"a.png": PICTURE, "huge.png": PICTURE + bytes(4 << 20)})
    attach = ("--attach", scratch / "huge.png", "--frame", scratch / "a.png", "2", "Here")
    world.run("pcc-review", "submit", review_id, "--text", "Too wide", *attach)
    answered = client.call("sandbox_review", reviewId=review_id, waitSec=9999)
    assert (answered["state"], answered["report"]["text"]) == ("read", "Too wide")
    assert answered["waitSec"] <= 25

    words, image = client.reply(client.begin("sandbox_report", reportId=review_id))["result"][
        "content"
    ]
    assert json.loads(words["text"]) == answered["report"]
    assert [a["shown"] for a in answered["report"]["attachments"]] == [False, True]
    assert (base64.b64decode(image["data"]), image["mimeType"]) == (PICTURE, "image/png")
    assert [(r["state"], r["reads"]) for r in world.records("pcc-review", "list")] == [("read", 2)]

    client.call("sandbox_feedback", text="--help is no flag here")
    assert [n["text"] for n in world.records("pcc-review", "feedback")] == [
        "--help is no flag here"
    ]


@pytest.mark.parametrize(
    ("variables", "seconds"),
    [
        ({}, 25),
        ({"PSBX_TOOL_TIMEOUT_SEC": "1920"}, 1800),
        ({"PCC_TOOL_TIMEOUT_SEC": "99999"}, 1800),
        ({"PCC_TOOL_TIMEOUT_SEC": "60", "PSBX_TOOL_TIMEOUT_SEC": "1920"}, 50),
        ({"PCC_TOOL_TIMEOUT_SEC": "soon"}, 25),
    ],
)
def test_the_wait_stays_within_what_the_client_declared(variables, seconds):
    assert reviews.longest_wait(Call(Place("/", variables))) == seconds


class Watched(Call):
    """Notes the time limit of each command, and runs it."""

    def __init__(self):
        super().__init__(Place("/", os.environ))
        self.limits = []

    async def run(self, words, *streams):
        self.limits += [word for word in words if word.startswith("--timeout=")]
        return await super().run(words, *streams)

    async def box_id(self, name):
        return name


def test_no_call_waits_longer_than_its_tool_allows():
    call = Watched()
    for entry, arguments in (
        (boxes.sandbox_exec, {"id": "x", "cmd": "true", "timeoutSec": 9999}),
        (boxes.sandbox_exec, {"id": "x", "cmd": "true"}),
        (reviews.sandbox_takeover, {"id": "x", "timeoutSec": 9999}),
    ):
        with pytest.raises(PccError, match="no box"):
            anyio.run(entry.answer, call, arguments)
    assert call.limits == ["--timeout=3600", "--timeout=3600", "--timeout=1800"]
    assert (server.PROGRESS_SECONDS, call.progress_seconds) == (20, 15)


def test_the_time_that_a_review_took_to_make_comes_off_its_wait(monkeypatch):
    monkeypatch.setattr(reviews, "time", SimpleNamespace(monotonic=iter([0, 25]).__next__))
    asked = anyio.run(reviews.sandbox_review.answer, Watched(), {"what": "Try it", "waitSec": 20})
    assert [asked.structured_content[name] for name in ("waitSec", "callerWaitMaxSec")] == [0, 25]


def test_a_box_is_reviewed_and_taken_over(repo, connect, scratch):
    world.needs("bwrap")
    quick = (
        "from pcc_mcp import __main__; from pcc_mcp.tools import reviews;"
        "reviews.TAKEOVER_PROGRESS_SECONDS = 0.1; __main__.main()"
    )
    argv = [sys.executable, "-c", quick]
    client = connect(repo, argv, SANDBOX_PROVIDER="native", PCC_AGENT_ID="g-1")
    box = client.call("sandbox_start", name="web", network=False)["id"]
    try:
        review_id = client.call("sandbox_review", id="web", what="Try it", waitSec=0)["reviewId"]
        world.run("pcc-review", "submit", review_id, "--verdict", "approve")
        assert [r["id"] for r in client.call("sandbox_status", id=box)["reports"]] == [review_id]
        assert client.call("sandbox_status", id=box)["reports"] == []
        assert client.call("sandbox_report", id="web", reportId=review_id)["verdict"] == "approve"

        for beyond in (str(scratch), "../home", ".git/hooks"):
            refusal = client.failure("sandbox_pull", id=box, path=".", localPath=beyond)
            assert "only its checkout's files" in refusal

        waiting = begin_with_progress(client, "sandbox_takeover", id=box, reason="Sign in")
        while len(client.notifications) < 3:
            client.listen()
        assert f"pcc-sandbox shell {box}" in client.notifications[-1]["params"]["message"]
        world.eventually(lambda: world.records("pcc-sandbox", "takeovers"))
        world.run("pcc-sandbox", "handback", box, "--note", "Done")
        result = client.reply(waiting)["result"]["structuredContent"]
        assert result == {"state": "handed_back", "note": "Done"}
    finally:
        world.run("pcc-sandbox", "kill", box)
