import time

from pcc_common.state import store
from support import merging, world


def test_peers_are_timed_and_addressed_and_an_undone_landing_is_retracted(repo, agents, connect):
    lead, auth = agents.start(repo, "lead"), agents.start(repo, "auth")
    store.connect().update("sessions", auth["id"], {"started_at": time.time() - 45.1 * 60})
    client = connect(repo, PCC_MERGE_WATCH_INTERVAL="0.5")
    sessions = {s["name"]: s for s in client.call("get_parallel_status")["sessions"]}
    assert sessions["auth"]["worktreePath"] == auth["path"]
    assert 45 <= sessions["auth"]["durationMinutes"] < 55
    assert client.call("get_my_session")["startedAt"] == lead["started_at"]

    for to in (auth["id"], "all"):
        assert client.call("send_message", to=to, message=f"To {to}")["sent"] == 1
    inbox = world.records("pcc-session", "inbox", "--session", "auth")
    assert [event["text"] for event in inbox] == [f"To {auth['id']}", "To all"]

    merging.workspace(repo, "api", {"api.py": ""})
    client.call("notify_when_merged", branch="api")
    for flag, event in (("api", "branch_merged"), ("--undo", "merge_undone")):
        client.notifications.clear()
        merging.land(repo, flag, env={"PCC_LAND_WAIT": "0"})
        notice = client.notification("notifications/message")["data"]
        assert (notice["event"], notice["branch"]) == (event, "api")
