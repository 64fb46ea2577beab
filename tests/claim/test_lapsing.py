import os
import time

from pcc_common.state import hook_flags, store
from support import world

EXCLUSIVE = ("add", "--mode", "exclusive")


def listed(peer):
    return [(c["path"], c["mode"], c["reason"]) for c in peer.claim("list")]


def let_time_pass(peer, seconds):
    db = store.connect()
    db.execute("UPDATE claims SET claimed_at = claimed_at - ?", [seconds])
    db.execute("UPDATE sessions SET activity_since = activity_since - ?", [seconds])
    hook_flags.put(peer.id, hook_flags.BEAT)
    os.utime(hook_flags.path(peer.id, hook_flags.BEAT), (time.time() - seconds,) * 2)


def stored():
    return store.connect().execute("SELECT count(*) FROM claims").fetchone()[0]


def test_a_killed_holder_blocks_no_one_and_keeps_what_it_changed_until_that_lands(
    lead, auth, agents
):
    auth.claim(*EXCLUSIVE, "src/", "untouched.py")
    world.commit(auth.path, {"src/committed.py": "1\n"})
    world.commit(auth.path, {"src/committed.py": "2\n"})
    world.write(auth.path, {"src/untracked.py": "1\n"})
    agents.kill("auth")
    unlanded = ("advisory", "unlanded in auth")
    assert listed(lead) == [("src/committed.py", *unlanded), ("src/untracked.py", *unlanded)]
    assert lead.claim("check", "untouched.py", "src/other.py") == []
    assert "unlanded in auth" in lead.edit("src/untracked.py")["additionalContext"]
    assert lead.claim(*EXCLUSIVE, "src/")
    lead.claim("release", "--all")

    world.git(lead.path, "merge", "--squash", world.git(auth.path, "rev-parse", "HEAD"))
    world.commit(lead.path, {}, "Squash")
    world.commit(lead.path, {"src/committed.py": "3\n"})
    assert listed(lead) == [("src/untracked.py", *unlanded)]
    world.run("pcc-claim", "cleanup")
    assert stored() == 2

    world.run("pcc-session", "discard", "auth")
    assert listed(lead) == []
    world.run("pcc-claim", "cleanup")
    assert stored() == 0


def test_what_the_main_session_left_counts_elsewhere_until_it_is_committed(
    lead, auth, agents, join
):
    lead.edit("README.md")
    world.write(lead.path, {"README.md": "changed\n"})
    agents.kill("lead")
    assert auth.claim("check", "README.md", status=1)[0]["unlanded"]
    assert join("next").claim("check", "README.md") == []
    world.commit(lead.path, {})
    assert auth.claim("check", "README.md") == []


def test_activity_renews_an_exclusive_claim_unless_another_has_moved_in(lead, auth):
    [taken, _] = auth.claim(*EXCLUSIVE, "a.py", "b.py")
    assert taken["expires_at"]
    let_time_pass(auth, 7000)
    lead.claim("add", "a.py", status=1)
    let_time_pass(auth, 7300)
    lead.claim(*EXCLUSIVE, "a.py")
    beat = '{"hook_event_name": "PostToolUse"}'
    told = world.run(world.ROOT / "hooks/pcc-hook", "beat", stdin=beat, env=auth.env)
    modes = {(c["path"], c["holder"]): c["mode"] for c in lead.claim("list")}
    assert modes == {
        ("a.py", "lead"): "exclusive",
        ("a.py", "auth"): "advisory",
        ("b.py", "auth"): "exclusive",
    }
    assert "Your exclusive claim on a.py lapsed" in told.stdout


def test_an_edits_own_claim_goes_when_nothing_came_of_it(lead, auth):
    auth.edit("written.py")
    auth.edit("refused.py")
    world.write(auth.path, {"written.py": ""})
    let_time_pass(auth, 700)
    assert listed(lead) == [("written.py", "advisory", None)]


def test_a_claim_follows_its_workspace_through_a_rename_and_a_new_session(lead, auth, agents):
    auth.claim(*EXCLUSIVE, "a.py")
    world.write(auth.path, {"work.py": ""})
    agents.kill("auth")
    world.run("pcc-session", "rename", "auth", "login")
    lead.claim("add", "--session", "login", "b.py", status=2)
    check = ("pcc-claim", "check", "--session", "lead", "a.py")
    [held] = world.records("pcc-session", "resume", "login", "--", *check, status=1)
    assert (held["holder"], held["mode"]) == ("login", "exclusive")


def test_unlanded_work_stays_claimed_when_its_worktree_is_moved(lead, auth, agents, scratch):
    auth.edit("a.py")
    world.write(auth.path, {"a.py": ""})
    agents.kill("auth")
    world.git(lead.path, "worktree", "move", auth.path, scratch / "moved")
    world.run("pcc-session", "workspaces")
    assert listed(lead) == [("a.py", "advisory", "unlanded in auth")]


def test_a_workspace_that_never_had_a_session_can_ask(lead):
    world.run("pcc-session", "create", "--name", "task")
    lead.claim(*EXCLUSIVE, "a.py")
    assert lead.claim("check", "--session", "task", "-z", "-", stdin="a.py\0", status=1)
