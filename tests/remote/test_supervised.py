"""A supervisor on a laptop, whose agent has its boxes and its reviews on the server."""

import os
import sys
from pathlib import Path

import psutil
import pytest

from pcc_task.supervisor import natives, reports
from pcc_task.supervisor.servers import Server
from support import boxes, world
from support.remote import Direct, fetch

# The real agents are in tests/review/test_resuming.py. This one is quick, and can be hindered.
AGENT = f"""#!{sys.executable}
import json, os, re, sys
sys.path.insert(0, {str(world.ROOT / "tests")!r})
from support.remote import Stdio
print('{{"type":"system","subtype":"init","session_id":"one"}}', flush=True)
config = next(word for word in sys.argv if word.startswith("--mcp-config=")).partition("=")[2]
boxes = json.loads(config)["mcpServers"]["boxes"]
bridge = Stdio(boxes["command"], *boxes["args"])
if report := re.search("r-[0-9a-f]+", sys.stdin.read()):
    said = bridge.call("sandbox_report", reportId=report[0])["text"]
else:
    box = bridge.call("sandbox_start")["id"]
    said = bridge.call("sandbox_review", id=box, what="Try it", waitSec=0)["next"]
bridge.close()
if os.path.exists("../crash"):
    os.unlink("../crash")
    sys.exit(1)
print(json.dumps({{"type": "assistant", "message": {{"content": [dict(type="text", text=said)]}}}}))
print('{{"type":"result"}}')
"""


@pytest.fixture
def laptop(server, account, repo, scratch):
    """Runs pcc-task there."""
    world.write(scratch, {"agent": AGENT})
    (scratch / "agent").chmod(0o755)
    own = {"PCC_HOME": str(scratch / "laptop"), "PCC_BRIDGE_KEY": account()[1]}
    own |= {"ANTHROPIC_API_KEY": "dummy", "PCC_BRIDGE_POLL": "0.5"}

    def task(*arguments, status=None, **env):
        return world.records("pcc-task", *arguments, env=own | env, status=status)[0]

    task.key = own["PCC_BRIDGE_KEY"]
    yield task
    task("stop", "web")


@pytest.mark.heavy
def test_a_report_on_the_server_resumes_the_agent_once_through_kills_and_outages(
    laptop, server, front, account, scratch
):
    def presence():
        return boxes.ask("show", review["box"])[0]["presence"]

    def logged(text):
        world.eventually(lambda: text in Path(first["log"]).read_text())

    new = ("start", "--cli=../agent", "--name=web", "--prompt=Go", "--bridge", server.url)
    first = laptop(*new, "--wait", status=0)
    assert first["summary"].startswith("End your turn")
    assert first["servers"] == [{"url": server.url, "error": None}]
    [review] = world.records("pcc-review", "show", *first["open_reviews"])
    assert (presence(), front.count(b"/leave")) == ("present", 0)
    assert {it.headers["x-psbx-agent"] for it in front.seen} == {first["id"]}
    stranger, own = account()[1], f"{server.origin}/v1/agents/{first['id']}/reviews"
    assert fetch(own, key=stranger).body == b'{"reviews":[]}'
    assert fetch(f"{own}/{review['id']}/delivered", "POST", key=stranger).status == 404

    psutil.Process(first["pid"]).kill()
    world.eventually(lambda: presence() == "left")
    world.run("pcc-review", "submit", review["id"], "--text", "Too wide")
    other = Direct(server.url, laptop.key, X_Psbx_Agent="another")
    assert other.call("sandbox_status", id=review["box"])["reports"] == []
    assert other.call("sandbox_report", reportId=review["id"])["text"] == "Too wide"
    assert set(natives.BRIDGED_TOOLS) == other.tools()

    # The server is away at first. Then the first turn reads the report, and fails.
    front.is_down = True
    (scratch / "crash").touch()
    laptop("start", "web")
    logged(f"cannot watch the reviews on {server.url}")
    waiting = laptop("status", "web", "--wait")
    assert waiting["open_reviews"] == [review["id"]] and waiting["servers"][0]["error"]
    front.is_down = False
    logged("Too wide")
    done = laptop("status", "web", "--wait", status=0)
    assert [turn["status"] for turn in done["turns"]] == ["succeeded", "failed", "succeeded"]
    assert (done["pending_reports"], done["servers"]) == ([], first["servers"])
    assert world.records("pcc-review", "show", review["id"])[0]["reads"] == 2
    assert (presence(), front.count(b"/delivered")) == ("present", 3)
    laptop("stop", "web")
    assert presence() == "left"

    refused = laptop("start", "web", "--wait", PCC_BRIDGE_KEY="wrong")
    assert refused["turns"] == done["turns"]
    events = ("pcc-session", "events", "--kind", "needs_you")
    home = {"PCC_HOME": os.fspath(scratch / "laptop")}
    world.eventually(lambda: "refused the key" in world.run(*events, env=home).stdout)


def test_a_lookout_says_what_a_person_must_mend(server, account, scratch):
    def look(**env):
        laptop = {"PCC_HOME": str(scratch / "laptop"), "PCC_AGENT_ID": "g-1"}
        [record] = world.records("pcc-mcp", "lookout", server.url, stdin="\n", env=laptop | env)
        return record["reviews"], record["needs_person"] and record["error"]

    key = account()[1]
    assert look(PCC_BRIDGE_KEY=key) == ([], False)
    assert "not signed in" in look()[1]
    foreign = look(PCC_BRIDGE_KEY=key, PARALLELSANDBOX_API_URL=f"{server.origin}/other")
    assert "send a prompt" in foreign[1]


def test_a_reading_counts_only_if_the_server_was_heard_before_and_after_the_turn():
    def standing(reads, error):
        return reports.ReviewBacklog([], {"r-1": reads}, {"r-1": Server("url", [], [], error)})

    assert standing(2, None).read_since(standing(1, None)) == ["r-1"]
    assert standing(1, None).read_since(standing(1, None)) == []
    assert standing(2, None).read_since(standing(1, "away")) == []
    assert standing(2, "away").read_since(standing(1, None)) == []
