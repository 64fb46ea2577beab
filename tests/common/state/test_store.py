import os
import sqlite3
import stat

import pytest

from pcc_common import places, tools
from pcc_common.errors import PccError
from pcc_common.state import events, store
from pcc_common.system import processes
from support.world import run


def test_the_store_is_private_and_in_wal_mode():
    db = store.connect()
    assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)
    assert stat.S_IMODE(os.stat(places.home()).st_mode) == 0o700
    assert stat.S_IMODE(os.stat(places.home("state.db")).st_mode) == 0o600


def test_a_migration_runs_once_and_older_code_still_opens_the_result():
    old = store.Schema("tool", ("CREATE TABLE things (a)",))
    new = store.Schema("tool", (*old.steps, "ALTER TABLE things ADD COLUMN b"))
    store.connect().require(old).insert("things", {"a": 1})
    store.connect().require(new).require(new).insert("things", {"a": 2, "b": 3})
    assert store.connect().require(old).execute("SELECT * FROM things").fetchall() == [
        (1, None),
        (2, 3),
    ]


def test_a_migration_that_fails_leaves_nothing():
    db = store.connect()
    with pytest.raises(sqlite3.OperationalError):
        db.require(store.Schema("tool", ("CREATE TABLE things (a); NONSENSE",)))
    db.require(store.Schema("tool", ("CREATE TABLE things (a)",)))


def test_a_store_that_needs_newer_code_is_refused(repo):
    store.connect().execute(f"PRAGMA user_version = {store.FORMAT + 1}")
    assert "newer pcc" in run("pcc-session", "create", status=3).stderr


def test_an_event_with_a_key_is_kept_once():
    db = store.connect()
    assert events.post(db, "repo", "kind", "first", to="a", once="key")
    assert events.post(db, "repo", "kind", "second", to="a", once="key") is None
    assert [event.text for event in events.unread(db, "a")] == ["first"]


def test_a_pid_that_another_process_has_taken_is_not_alive():
    assert processes.is_alive(processes.myself()) is True
    assert processes.is_alive(processes.myself() + "0") is False


def test_psutil_agrees_with_proc_on_what_is_running(agents, repo):
    pid = agents.start(repo, "a")["pid"]
    assert processes._started_by_psutil(pid)
    agents.kill("a")
    assert processes._started_by_psutil(pid) is None


@pytest.mark.parametrize(
    ("user", "tool"), [("claim", "session"), ("session", "merge"), ("merge", "task")]
)
def test_a_tool_may_not_run_one_that_is_not_below_it(user, tool):
    with pytest.raises(PccError, match="may not run"):
        tools.Sibling(tool, used_by=f"pcc_{user}.module")
