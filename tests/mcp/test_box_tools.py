import tarfile
from urllib.parse import unquote, urlparse

import pytest

from support import world


@pytest.fixture
def client(repo, connect):
    world.needs("bwrap")
    yield connect(repo, SANDBOX_PROVIDER="native")
    for box in world.records("pcc-sandbox", "list"):
        world.run("pcc-sandbox", "kill", box["id"])


def test_a_new_box_of_an_old_name_overwrites_no_local_work(repo, client):
    world.write(repo, {"draft": "the only copy"})
    client.call("sandbox_start", name="web", network=False)
    client.call("sandbox_sync", id="web", localPath=str(repo))
    client.call("sandbox_stop", id="web")
    client.call("sandbox_start", name="web", network=False)
    client.call("sandbox_exec", id="web", cmd="echo other > draft")
    assert client.call("sandbox_pull", id="web", path=".", localPath=str(repo))["conflicts"] == 1
    assert (repo / "draft").read_text() == "the only copy"


def test_a_box_is_filled_used_read_and_stopped(repo, client, scratch):
    box = client.call("sandbox_start", name="web", goal="Try it", network=False)["id"]
    assert [b["labels"] for b in client.call("sandbox_list")["boxes"]] == [{"goal": "Try it"}]
    world.write(repo, {"draft.txt": "uncommitted\n", ".env": "KEY=1\n"})
    sent = client.call("sandbox_sync", id=box, localPath=str(repo), dest="repo")
    assert (sent["files"], [file["path"] for file in sent["noted"]]) == (2, [".env"])

    # `cat` would swallow the client's next request if the child had the server's stdin.
    script = "cat; cat draft.txt; mkdir out; echo built >out/a.txt; echo oops >&2; exit 125"
    ran = client.call("sandbox_exec", id=box, cmd=script, cwd="repo", note="build")
    assert (ran["exitCode"], ran["stdout"], ran["stderr"]) == (125, "uncommitted\n", "oops\n")
    flood = client.call("sandbox_exec", id=box, cmd=r"printf '\377\n'; seq 20000")
    assert flood["truncated"]
    assert flood["stdout"].endswith("\n20000\n")
    assert client.call("sandbox_exec", id=box, cmd="sleep 600", timeoutSec=1)["timedOut"]
    assert "nowhere" in client.failure("sandbox_exec", id="nowhere", cmd="true")
    step = client.call("sandbox_exec", id=box, cmd="echo up; sleep 600", background=True)["step"]
    lines = world.eventually(lambda: client.call("logs_tail", id=box, step=step)["lines"])
    assert [line["text"] for line in lines] == ["up"]
    assert client.call("sandbox_status", id=box)["steps"][0]["note"] == "build"

    client.call("sandbox_pull", id=box, path="repo/out", localPath=str(scratch / "dist"))
    assert (scratch / "dist/a.txt").read_text() == "built\n"
    assert client.call("sandbox_get", id=box, path="repo/out/a.txt")["text"] == "built\n"
    url = client.call("sandbox_get", id=box, path="repo/out")["url"]
    with tarfile.open(unquote(urlparse(url).path)) as archive:
        assert "out/a.txt" in archive.getnames()

    assert client.call("sandbox_stop", id=box)["state"] == "killed"
    search = {"id": box, "regex": "^1999[0-2]$", "limit": 2}
    first = client.call("logs_search", **search)
    rest = client.call("logs_search", **search, cursor=first["cursor"])
    assert [line["text"] for line in first["lines"] + rest["lines"]] == ["19990", "19991", "19992"]


def test_a_task_comes_back_as_a_branch(repo, client):
    prompt = "Say '$(hello)'\n--twice"
    task = client.call("execute_in_sandbox", prompt=prompt, command="cat >said.txt", name="echo")
    assert task["status"] == "succeeded"
    assert world.git(repo, "show", f"{task['branch']}:said.txt") == prompt

    arguments = {"prompt": "More", "command": "cp said.txt again.txt"}
    stacked = client.call("execute_in_sandbox", **arguments, after=["echo"])
    assert world.git(repo, "show", f"{stacked['branch']}:again.txt") == prompt
    world.run("pcc", "config", "set", "--global", "land.test", "test -f new")
    landed = client.call("execute_in_sandbox", prompt="New", command="touch new", land=True)
    assert (landed["landing"], (repo / "new").exists()) == ("landed", True)
