import json
import os
import subprocess
import time

import pytest

from pcc_common.state import store
from support import world
from support.world import commit, git, records, run

WATCH = "pcc-merge-watch"
WAYS = ["merge", "fast_forward", "squash", "rebase"]


@pytest.mark.parametrize("how", WAYS)
def test_each_kind_of_merge_is_found_once_and_a_later_one_is_a_second_merge(scene, repo, how):
    tip = scene.branch("api")
    scene.subscribe("api")
    assert scene.poll() == []
    landed = scene.land("api", how)
    commit(repo, {"api.txt": "the same lines again"})
    found = scene.poll("how", "source_commit", "target_commit", "merged_by")
    assert found == [(how, tip, landed, "Test Person")]
    git(repo, "branch", "-f", "api", "main")
    assert scene.poll() == []
    scene.branch("api", {"more.txt": "more"})
    assert scene.poll() == []
    scene.land("api", how)
    assert scene.poll() == [("api", how)]
    assert scene.poll() == []


@pytest.mark.parametrize("how", WAYS)
@pytest.mark.parametrize("seen", ["nothing", "part", "all"])
def test_a_branch_is_found_after_it_was_deleted(scene, repo, how, seen):
    git(repo, "branch", "api")
    if seen != "nothing":
        scene.branch("api")
    if seen != "all":
        scene.subscribe("api")
    tip = scene.branch("api", {"last.txt": "last"})
    if seen == "all":
        scene.subscribe("api")
        git(repo, "reflog", "expire", "--expire=all", "--all")
    scene.land("api", how)
    git(repo, "branch", "-D", "api")
    assert scene.poll("how", "source_commit") == [(how, tip)]
    assert scene.poll() == []
    assert store.connect().execute("SELECT * FROM merge_subscriptions").fetchall() == []


@pytest.mark.parametrize("how", ["merge", "fast_forward"])
def test_a_branch_whose_worktree_went_with_it_is_known_by_its_name(scene, repo, how):
    git(repo, "worktree", "add", "-q", "../api")
    scene.subscribe("api")
    tip = commit(repo.parent / "api", {"api.txt": "1"})
    scene.land("api", how)
    git(repo, "worktree", "remove", "../api")
    git(repo, "branch", "-d", "api")
    assert scene.poll("how", "source_commit") == [(how, tip)]


def test_fresh_partly_merged_and_abandoned_branches_are_never_merged(scene, repo):
    git(repo, "branch", "fresh")
    git(repo, "branch", "follower")
    first = scene.branch("partly")
    scene.branch("dropped")
    for name in ("fresh", "follower", "partly", "dropped"):
        scene.subscribe(name)
    empty = scene.workspace("empty")
    scene.branch("partly", {"second.txt": "2"})
    git(repo, "merge", "-q", first)
    git(repo, "branch", "-f", "follower", "main")
    git(empty["path"], "merge", "-q", "main")
    git(repo, "branch", "-D", "dropped")
    assert scene.poll() == []
    git(repo, "branch", "-D", "partly", "fresh", "follower")
    commit(repo, {"other": "1"})
    run("pcc-session", "cleanup", "empty")
    assert scene.poll() == []
    git(repo, "reflog", "expire", "--expire=all", "--all")
    git(repo, "gc", "-q", "--prune=now")
    commit(repo, {"dropped.txt": "another"})
    assert scene.poll() == []


def test_a_target_that_moves_a_commit_at_a_time_completes_a_rebase_with_the_last(scene, repo):
    commits = [scene.branch("api", files) for files in ({"a": "1"}, {"b": "1"}, {"a": "2"})]
    scene.subscribe("api")
    commit(repo, {"other": "1"})
    for each in commits:
        assert scene.poll() == []
        git(repo, "cherry-pick", each)
    assert scene.poll() == [("api", "rebase")]


def test_a_branch_that_took_the_target_in_on_the_way_is_found(scene, repo):
    scene.branch("api")
    scene.subscribe("api")
    commit(repo, {"other": "1"})
    git(repo, "switch", "-q", "api")
    git(repo, "merge", "-q", "--no-edit", "main")
    scene.branch("api", {"other": "2"})
    assert scene.poll() == []
    scene.land("api")
    assert scene.poll() == [("api", "squash")]


def test_a_branch_that_was_squashed_and_reset_between_polls_is_found(scene, repo):
    scene.branch("api")
    scene.subscribe("api")
    scene.land("api")
    git(repo, "branch", "-D", "api")
    git(repo, "branch", "api")
    assert scene.poll() == [("api", "squash")]
    assert scene.poll() == []


@pytest.mark.parametrize("how", ["squash", "fast_forward"])
def test_a_workspace_that_landed_and_was_reclaimed_between_polls_is_told_once(
    scene, repo, agents, how
):
    agents.start(repo, "listener")
    auth = scene.workspace("auth")
    scene.subscribe("auth", "listener")
    commit(auth["path"], {"auth.py": "1"})
    scene.land(auth["branch"], how)
    run("pcc-session", "cleanup", "auth")
    assert git(repo, "branch", "--list", auth["branch"]) == ""
    assert scene.poll("name", "how") == [("auth", how)]
    commit(repo, {"other": "1"})
    assert scene.poll() == []
    assert [event["kind"] for event in scene.inbox("listener")] == ["branch_merged"]
    assert records(WATCH, "status", "auth")[0]["how"] == how


def test_a_new_workspace_with_an_old_name_is_not_taken_for_the_one_that_landed(scene, repo, agents):
    agents.start(repo, "listener")
    scene.land(scene.workspace("auth", {"auth.py": "1"})["branch"], "fast_forward")
    run("pcc-session", "cleanup", "auth")
    scene.workspace("auth")
    scene.subscribe("auth", "listener")
    assert scene.poll() == [("auth", "fast_forward")]
    assert scene.subscribe("auth", "listener")["state"] == "waiting"
    run(WATCH, "status", "auth", status=1)
    assert scene.inbox("listener") == []


def test_a_workspace_that_the_queue_landed_is_told_once_even_to_a_late_subscriber(
    scene, repo, agents
):
    auth = scene.workspace("auth", {"auth.py": "1"})
    commit(auth["path"], {"auth.py": "2"}, "More")
    commit(repo, {"other": "1"})
    (landing,) = records("pcc-merge", "land", "--no-test", "--squash", "auth")
    assert scene.poll("how", "target_commit") == [("squash", landing["commit"])]
    agents.start(repo, "late")
    assert scene.subscribe("auth", "late")["state"] == "merged"
    assert scene.poll() == records(WATCH, "subscriptions") == []
    assert len(scene.inbox("late")) == 1


def test_a_name_that_is_not_utf_8_does_not_stop_the_poll(scene, repo):
    tip = scene.branch("api")
    scene.subscribe("api")
    who = b"Ren\xe9 <r@example.com> 1 +0000"
    tree, parent = git(repo, "rev-parse", f"{tip}^{{tree}}", "main").encode().split()
    raw = b"tree %s\nparent %s\nauthor %s\ncommitter %s\n\nCaf\xe9\n" % (tree, parent, who, who)
    world.write(repo.parent, {"raw": raw})
    git(repo, "reset", "--hard", "-q", git(repo, "hash-object", "-wt", "commit", "../raw"))
    assert scene.poll("merged_by") == [("Ren\ufffd",)]


def test_a_noted_landing_is_told_even_if_the_workspace_has_gone_on_working(scene, repo):
    auth = scene.workspace("auth", {"auth.py": "1"})
    tip, landed = git(auth["path"], "rev-parse", "HEAD"), commit(repo, {"auth.py": "resolved"})
    assert scene.poll() == []
    store.connect().update("workspaces", auth["id"], {"landed_tip": tip, "landed_commit": landed})
    commit(auth["path"], {"next.py": "1"})
    run(WATCH, "status", "auth", status=1)
    assert scene.poll("source_commit", "target_commit") == [(tip, landed)]
    commit(auth["path"], {"next.py": "2"})
    assert scene.poll() == []


def test_a_subscription_follows_a_workspace_whose_branch_is_renamed(scene, repo, agents):
    agents.start(repo, "listener")
    auth = scene.workspace("auth", {"auth.py": "1"})
    scene.subscribe("auth", "listener")
    git(auth["path"], "branch", "-m", "feature/login")
    scene.land("feature/login")
    assert scene.poll() == [("feature/login", "squash")]
    assert [event["kind"] for event in scene.inbox("listener")] == ["branch_merged"]


def test_polls_at_once_print_and_deliver_each_merge_once(scene, repo, agents):
    agents.start(repo, "early")
    agents.start(repo, "late")
    for name in ("a", "b"):
        scene.branch(name)
        scene.subscribe(name, "early")
        scene.subscribe(name, "early")
        scene.land(name)
    polls = [subprocess.Popen([WATCH, "poll"], stdout=subprocess.PIPE, text=True) for _ in range(4)]
    printed = world.checked_records("".join(poll.communicate()[0] for poll in polls))
    assert [poll.returncode for poll in polls] == [0] * 4
    assert sorted(merge["branch"] for merge in printed) == ["a", "b"]
    heard = scene.inbox("early")
    assert [{"type": "merged", **event["data"]} for event in heard] == printed
    assert "a was squashed into main" in heard[0]["text"]

    assert scene.subscribe("a", "late")["state"] == "merged"
    scene.subscribe("a", "early")
    assert (len(scene.inbox("late")), scene.inbox("early")) == (1, [])


def test_a_merge_waits_for_a_poll_that_can_print_it(scene):
    scene.branch("api")
    scene.subscribe("api")
    scene.land("api")
    run(WATCH, "status", "api")
    assert run(WATCH, "poll", "--quiet").stdout == ""
    reading, writing = os.pipe()
    os.close(reading)
    assert subprocess.run([WATCH, "poll"], stdout=writing).returncode == 0
    os.close(writing)
    assert scene.poll() == [("api", "squash")]


def test_watch_prints_merges_as_they_come_and_ends_with_its_reader(scene):
    scene.branch("api")
    scene.subscribe("api")
    with subprocess.Popen([WATCH, "watch", "--interval", "0.1"], stdout=subprocess.PIPE) as watch:
        try:
            scene.land("api", "merge")
            assert json.loads(watch.stdout.readline())["branch"] == "api"
            watch.stdout.close()
            assert watch.wait(60) == 0
        finally:
            watch.kill()


def test_a_session_is_told_once_when_the_target_moves_under_its_files(scene, repo, agents):
    commit(repo, {"a": "0", "b": "0", "c": "0"})
    names = ("committed", "dirty", "elsewhere", "author")
    paths = {name: agents.start(repo, name, "--worktree")["path"] for name in names}
    commit(paths["committed"], {"a": "mine"})
    world.write(paths["dirty"], {"b": "mine", "new file": "mine"})
    world.write(paths["elsewhere"], {"c": "mine"})
    commit(paths["author"], {"a": "1", "b": "1", "new file": "1"})
    scene.poll()
    scene.land(git(paths["author"], "branch", "--show-current"))
    assert scene.poll("name") == [("author",)]
    commit(repo, {"unrelated": "1"})
    scene.poll()
    heard = {name: [event["data"]["paths"] for event in scene.inbox(name)] for name in names}
    assert heard == {
        "committed": [["a"]],
        "dirty": [["b", "new file"]],
        "elsewhere": [],
        "author": [],
    }


def test_history_expires_but_a_merge_is_not_told_again_for_that(scene, repo, monkeypatch):
    for name in ("stays", "goes", "dropped"):
        scene.branch(name)
        scene.subscribe(name)
    scene.land("stays")
    scene.land("goes")
    git(repo, "branch", "-D", "goes", "dropped")
    assert len(scene.poll()) == 2
    later = time.time() + 31 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert scene.poll() == []
    git(repo, "branch", "-f", "stays", "main")
    assert scene.poll() == []
    assert [merge["branch"] for merge in records(WATCH, "events")] == ["stays"]
    assert [each["branch"] for each in records(WATCH, "subscriptions")] == ["stays"]
