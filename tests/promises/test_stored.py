"""What a released pcc stored opens whole in this one.

Each archive in stored/ is a world that a release left behind: its repository, its $PCC_HOME with
state.db as SQL, and in expected.json what its commands printed. An archive is never changed; a
release that adds a migration adds another, with `store_world`.
"""

import importlib
import json
import re
import sqlite3
import tarfile
from collections import Counter
from pathlib import Path

import pytest

from pcc_common.state import store
from promises import store_world
from support import boxes, world

ARCHIVES = sorted(store_world.FOLDER.glob("*.tar.gz"))


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name)
def stored(request, scratch):
    with tarfile.open(request.param) as archive:
        archive.extractall(scratch)
    store_world.relocate(scratch, store_world.PLACEHOLDER, str(scratch))
    db = sqlite3.connect(scratch / "pcc/state.db")
    db.executescript("PRAGMA journal_mode = WAL;" + (scratch / "state.sql").read_text())
    db.close()
    return scratch


def every_schema():
    packages = world.ROOT / "packages"
    for file in packages.rglob("*.py"):
        if re.search(r"^SCHEMA = ", file.read_text(), re.MULTILINE):
            yield importlib.import_module(
                ".".join(file.relative_to(packages).with_suffix("").parts)
            ).SCHEMA


def test_every_row_survives_the_migrations(stored):
    old = sqlite3.connect(":memory:")
    old.executescript((stored / "state.sql").read_text())
    db = store.connect()
    for schema in every_schema():
        db.require(schema)
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'migrations'"
    for (table,) in old.execute(tables).fetchall():
        rows = old.execute(f"SELECT * FROM {table}")
        columns = ", ".join(f'"{column[0]}"' for column in rows.description)
        assert Counter(db.execute(f"SELECT {columns} FROM {table}")) == Counter(rows), table


def test_the_commands_print_what_they_printed_then(stored):
    for command, then in json.loads((stored / "expected.json").read_text()).items():
        now = world.records(*command.split(), cwd=stored / "repo")
        assert then, command
        assert [{key: new[key] for key in old} for old, new in zip(then, now, strict=True)] == then


def test_discarded_work_can_still_be_restored(stored):
    [workspace] = world.records("pcc-session", "restore", "spike", cwd=stored / "repo")
    assert_whole(Path(workspace["path"]))


@pytest.mark.parametrize("stored", ARCHIVES[1:], ids=lambda archive: archive.name, indirect=True)
def test_parked_work_keeps_its_files_claims_and_messages_and_can_land(stored):
    path = stored / "repo-worktrees/parked"
    assert_whole(path)
    assert [claim["path"] for claim in world.records("pcc-claim", "list", cwd=path)] == [
        "committed"
    ]
    inbox = world.records("pcc-session", "resume", "parked", "--", "pcc-session", "inbox", cwd=path)
    assert "Unread" in [event["text"] for event in inbox]
    world.run("pcc-merge", "land", "--commit", "Rest", "--no-test", "parked", cwd=stored / "repo")
    assert (stored / "repo/untracked").read_text() == "u\n"


def assert_whole(path):
    assert world.git(path, "status", "--porcelain", "--ignored").split("\n") == [
        "MM README.md",
        "?? untracked",
        "!! local.db",
    ]
    assert world.git(path, "show", ":README.md") == "staged"
    files = ("committed", "README.md", "untracked", "local.db")
    assert [(path / name).read_text() for name in files] == ["c\n", "unstaged\n", "u\n", "rows\n"]


@pytest.mark.parametrize("stored", ARCHIVES[3:], ids=lambda archive: archive.name, indirect=True)
def test_a_plan_that_was_stuck_can_be_picked_up(stored):
    (stored / "repo-worktrees/typo/broken").unlink()
    world.commit(stored / "repo-worktrees/typo", {"mended": "\n"})
    with boxes.provider("bubblewrap", stored):
        world.run("pcc-task", "retry", "--all", cwd=stored / "repo")
    assert (stored / "repo/later").exists()
