import pytest

from support import world

IMPORTS = "import os\n{}\n\ndef main():\n    return {}\n"


@pytest.fixture
def auth(repo, agents):
    world.commit(repo, {"app.py": IMPORTS.format("", 0)})
    agents.start(repo, "lead")
    return agents.start(repo, "auth")


def test_an_agent_foresees_a_conflict_rebases_and_lands(repo, auth, agents, connect):
    client = connect(auth["path"], PCC_LAND_TEST="test -f app.py", PCC_LAND_WAIT="0")
    assert client.call("check_conflicts") == {"hasConflicts": False, "conflicts": []}
    mine = world.commit(auth["path"], {"app.py": IMPORTS.format("import re\n", 0)})
    world.commit(repo, {"app.py": IMPORTS.format("import sys\n", 0)})
    named = {"currentBranch": auth["branch"], "targetBranch": "main"}
    [conflict] = client.call("check_conflicts", **named)["conflicts"]
    assert (conflict["path"], conflict["resolvable"]) == ("app.py", True)
    [conflict] = client.call("get_conflict_radar", hunks=True)["conflicts"]
    assert "import sys" in conflict["hunks"][0]["theirs"]

    assert client.call("rebase_assist", checkOnly=True, resolve=False)["conflicts"] == ["app.py"]
    assert client.call("rebase_assist", checkOnly=True)["resolved"] == ["app.py"]
    assert world.git(auth["path"], "rev-parse", "HEAD") == mine
    assert client.call("rebase_assist", targetBranch="main")["status"] == "rebased"

    world.write(auth["path"], {"new.py": ""})
    assert client.call("land_workspace")["status"] == "blocked"
    landing = client.call("land_workspace", commitMessage="Add new")
    assert (landing["status"], landing["commit"]) == (
        "landed",
        world.git(repo, "rev-parse", "main"),
    )


def test_a_suggestion_is_read_applied_and_undone(repo, auth, connect):
    file = repo / "app.py"
    world.commit(auth["path"], {"app.py": IMPORTS.format("import re\n", 0)})
    world.commit(repo, {"app.py": IMPORTS.format("import sys\n", 0)})
    world.run("git", "merge", auth["branch"], status=1)
    conflicted, client, files = file.read_text(), connect(repo), {"conflictingFiles": ["app.py"]}
    [suggestion] = client.call("suggest_conflict_resolution", **files)["suggestions"]
    assert (suggestion["file"], suggestion["strategy"]) == ("app.py", "imports")
    assert "import re" in suggestion["preview"]
    assert file.read_text() == conflicted
    partly = client.failure("apply_conflict_resolution", conflictingFiles=["app.py", "typo.py"])
    assert "typo.py does not exist" in partly
    assert '"applied":true' in partly
    assert "<<<<<<<" not in file.read_text()
    client.call("apply_conflict_resolution", **files, undo=True)
    assert file.read_text() == conflicted


def test_a_subscriber_is_notified_of_a_merge_that_nothing_else_polls_for(repo, auth, connect):
    world.commit(auth["path"], {"auth.py": ""})
    client, branch = connect(repo, PCC_MERGE_WATCH_INTERVAL="0.5"), auth["branch"]
    modern, unasked = (connect(repo, version="2026-07-28") for _ in range(2))
    stream = modern.request("subscriptions/listen", notifications={"branchMerged": True})
    honoured = modern.notification("notifications/subscriptions/acknowledged")["notifications"]
    assert honoured == {"branchMerged": True}
    assert client.call("notify_when_merged", branch=branch)["subscribed"]
    assert not client.call("check_merge_status", branch=branch)["merged"]
    world.git(repo, "merge", "--no-ff", "-m", "Merge", branch)
    notice = client.notification("notifications/message")["data"]
    tag = {"_meta": {"io.modelcontextprotocol/subscriptionId": stream}}
    assert modern.notification("notifications/branch_merged") == notice | tag
    assert notice == {
        "event": "branch_merged",
        "branch": branch,
        "targetBranch": "main",
        "mergedBy": "Test Person",
    }
    assert client.call("check_merge_status", branch=branch)["how"] == "merge"
    events = client.call("get_merge_events", repo_path=str(repo), limit=5)["events"]
    assert [event["branch"] for event in events] == [branch]
    assert "branch_merged" in [m["kind"] for m in client.call("read_messages")["messages"]]
    assert unasked.call("check_merge_status", branch=branch)["merged"]
    assert unasked.notifications == []
