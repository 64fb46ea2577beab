"""A store that is damaged or deleted, also while agents run."""

import os
import random
import shutil
import subprocess
from contextlib import closing

import pytest

from drills import drilling
from drills.drilling import fails_in_one_line, field, pcc, store_file
from pcc_claim import claims
from pcc_claim.patterns import FILE, Pattern
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state import events, store, workspaces
from pcc_front.checks import salvage, work
from pcc_front.checks import store as store_check
from pcc_merge_watch import tables as watch_tables
from pcc_task.progress import watching
from pcc_task.state import tasks
from support import world

PAGE, MANY = 4096, 600


def overwrite(path, offset, size):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(random.Random(offset).randbytes(size))


def spoil_the_page_with(text):
    overwrite(store_file(), store_file().read_bytes().index(text) // PAGE * PAGE, PAGE)


def fix(subject):
    """What `doctor --fix` does about one subject."""
    return [check.fix() for check in subject(Caller()) if check.fix]


def claim(number):
    path = f"src/file-{number:04}"
    return claims.Claim(
        Pattern(FILE, path, path, path), "r", "w", "/c", "advisory", None, 0, 0, None
    )


DAMAGES = {
    # What is done, and how many of the events and of the claims must at least be saved.
    "garbage header": (lambda: overwrite(store_file(), 0, 100), MANY, MANY),
    "garbage first page": (lambda: overwrite(store_file(), 0, PAGE), MANY, 0),
    "truncated": (lambda: os.truncate(store_file(), store_file().stat().st_size - 9000), MANY, 1),
    "truncated before its catalogue": (lambda: os.truncate(store_file(), 18 * PAGE), 0, 0),
    "page of events": (lambda: spoil_the_page_with(b"message 0300"), MANY - 120, MANY),
    "page of claims": (lambda: spoil_the_page_with(b"file-0300"), MANY, MANY - 120),
    "page of versions": (lambda: overwrite(store_file(), PAGE, PAGE), MANY, MANY),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_fix_keeps_the_damaged_file_and_saves_what_can_be_read(damage):
    harm, least_events, least_claims = DAMAGES[damage]
    schemas = (claims.SCHEMA, tasks.SCHEMA, watch_tables.SCHEMA)
    flagged = workspaces.Workspace(
        "w", "r", "a", "/a", "a", "main", "0", "parked", 1, 0, hold="leak"
    )
    with closing(store.connect()) as db:
        for schema in schemas:
            db.require(schema)
        with db.transaction():
            db.insert("workspaces", flagged._asdict())
            for number in range(MANY):
                events.post(db, "r", "message", f"message {number:04}")
            for number in range(MANY):
                claims.put(db, claim(number))
    harm()
    damaged = store_file().read_bytes()

    [said] = fix(store_check.the_store)
    [kept] = store_file().parent.glob("state.db.damaged-*[0-9]")
    assert (kept.read_bytes(), kept.name in said) == (damaged, True)
    assert [check.state for check in store_check.the_store(Caller())] == ["ok"]
    assert store_file().stat().st_mode & 0o077 == 0
    with closing(store.connect()) as db:
        for schema in schemas:
            db.require(schema)
        assert workspaces.by_id(db, "w") == flagged
        assert tasks.select(db, "1") == []
        texts, held = [event.text for event in events.select(db, "1")], claims.every(db, "r")
    assert len(texts) >= least_events
    assert len(held) >= least_claims
    assert set(texts) <= {f"message {number:04}" for number in range(MANY)}
    assert {one.pattern.path for one in held} <= {claim(n).pattern.path for n in range(MANY)}


@pytest.mark.cold
def test_with_a_damaged_store_tools_say_so_and_agents_start_but_never_on_top_of_another(repo):
    path = drilling.workspace_with_work()
    store.connect().close()
    overwrite(store_file(), 0, 100)
    for argv in drilling.EVERY_TOOL:
        fails_in_one_line(argv, "it is damaged", "pcc doctor --fix")
    drilling.hooks_let_the_agent_pass()

    launch = ["pcc-session", "run", "--name", "ann", "--", "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(launch, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
        assert agent.stdout.readline() == b"\n"
        fails_in_one_line(("pcc-session", "run", "--", "true"), "give --here", status=125)
        pcc("pcc-session", "run", "--here", "--", "true")
        fix(store_check.the_store)
        [session] = drilling.records("pcc-session", "list")
        assert (session["name"], session["pid"], session["alive"]) == ("ann", agent.pid, True)
    drilling.has_its_work(path)


def test_what_a_damaged_journal_forgot_is_learnt_again_from_git(repo):
    paths = {name: drilling.workspace_with_work(name) for name in ("removed", "restored")}
    pcc("pcc-session", "discard", "restored")
    store.connect().close()
    before = store_file().read_bytes()
    with closing(store.connect()):  # While one is open, changes stay in the journal.
        for words in (("discard", "removed"), ("restore", "restored"), ("create", "new")):
            world.run("pcc-session", *words)
        shutil.copy(store_file("-wal"), "../journal")
    store_file().write_bytes(before)
    shutil.copy("../journal", store_file("-wal"))
    overwrite(store_file("-wal"), 100, 100)

    assert sorted(field("name", "pcc-session", "rebuild")) == ["new", "restored"]
    pcc("pcc-session", "restore", "removed")
    for name, path in paths.items():
        drilling.has_its_work(path, name)


@pytest.mark.parametrize("how", ["rm state.db", "rm state.db*", ": >state.db"])
@pytest.mark.cold
def test_agents_keep_their_checkouts_when_the_store_goes_under_them(repo, how):
    launch = ["pcc-session", "run", "--name", "ann", "--", "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(launch, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
        assert agent.stdout.readline() == b"\n"
        world.run("sh", "-c", how, cwd=store_file().parent)
        second = pcc("pcc-session", "run", "--name", "bob", "--", "pwd")
        assert second.stdout == f"{repo}-worktrees/bob\n"
        assert "no record of ann" in second.stderr
    assert field("status", "pcc-session", "show", "ann") == ["ended"]


def test_a_long_runner_never_writes_to_a_store_that_is_no_longer_the_one():
    with closing(store.connect()) as db:
        store_file().unlink()
        with pytest.raises(PccError, match="deleted or replaced while this ran"):
            events.post(db, "r", "message", "nobody would read this")


def test_whoever_waits_for_a_task_follows_it_into_a_salvaged_store(scratch):
    drilling.a_task(scratch)
    with closing(store.connect()) as old:
        chosen = tasks.select(old, "1")
        salvage.salvage()
        with closing(store.connect()) as new:
            new.update("tasks", "t-1", {"name": "as the new store has it"})
        [record] = watching.follow(old, chosen).records
        assert record["name"] == "as the new store has it"
        store_file().unlink()
        with pytest.raises(PccError, match="the store was lost"):
            list(watching.follow(old, chosen).records)


def test_doctor_points_to_the_files_of_a_box_that_the_store_has_lost():
    world.write(store_file().parent, {"boxes/box-1/work/result": "the only copy"})
    [check] = work.left_behind(Caller())
    assert "boxes/box-1/work" in check.detail
    assert check.fix is None
