"""What a released pcc stored opens whole in this one.

stored/N.tar.gz is a world that the release with store format N left behind: its repository, its
$PCC_HOME with state.db as SQL, and in expected.json what its commands printed. `/ROOT` stands for
where it lay. An archive is never changed; a release that adds a migration adds another.
"""

import importlib
import json
import re
import sqlite3
import tarfile
from pathlib import Path

import pytest

from pcc_common import store
from support import world

ARCHIVES = sorted(Path(__file__).with_name("stored").glob("*.tar.gz"))


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name)
def stored(request, scratch):
    with tarfile.open(request.param) as archive:
        archive.extractall(scratch)
    for file in [*scratch.glob("*.*"), *scratch.glob("pcc/**/*.json")]:
        file.write_text(file.read_text().replace("/ROOT", str(scratch)))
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
        assert db.execute(f"SELECT {columns} FROM {table}").fetchall() == rows.fetchall(), table


def test_the_commands_print_what_they_printed_then(stored):
    for command, then in json.loads((stored / "expected.json").read_text()).items():
        now = world.records(*command.split(), cwd=stored / "repo")
        assert then, command
        assert [{key: new[key] for key in old} for old, new in zip(then, now, strict=True)] == then


def test_discarded_work_can_still_be_restored(stored):
    [workspace] = world.records("pcc-session", "restore", "spike", cwd=stored / "repo")
    path = Path(workspace["path"])
    assert world.git(path, "status", "--porcelain", "--ignored").split("\n") == [
        "MM README.md",
        "?? untracked",
        "!! local.db",
    ]
    assert world.git(path, "show", ":README.md") == "staged"
    files = ("committed", "README.md", "untracked", "local.db")
    assert [(path / name).read_text() for name in files] == ["c\n", "unstaged\n", "u\n", "rows\n"]
