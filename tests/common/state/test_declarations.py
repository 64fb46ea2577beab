"""What a schema declares to the other tools: its path columns and its watched tables."""

import importlib
import re

from pcc_common.state import relocation, store
from support import world

NOTES = store.Schema(
    "notes",
    ("CREATE TABLE notes (repo TEXT, folder TEXT, path TEXT)",),
    paths={"notes": ("folder",)},
    watched=("notes",),
)


def test_the_change_counter_rises_with_each_real_change_and_with_no_other():
    db = store.connect().require(NOTES)
    counts = []
    for statement in (
        "INSERT INTO notes VALUES ('r', 'a', NULL)",
        "UPDATE notes SET folder = 'a', path = NULL",
        "UPDATE notes SET path = 'b'",
        "DELETE FROM notes",
    ):
        db.execute(statement)
        counts.append(db.change_count("notes"))
    assert counts == [1, 1, 2, 3]
    assert db.change_count("common") == 0


def test_a_move_rewrites_the_declared_columns_and_no_others():
    db = store.connect().require(NOTES)
    db.execute("INSERT INTO notes VALUES ('r', '/old/a', '/old/a')")
    relocation.repath(db, "r", "/old", "/new")
    assert db.execute("SELECT folder, path FROM notes").fetchall() == [("/new/a", "/old/a")]


def test_every_table_with_a_repository_is_declared():
    db, packages = store.connect(), world.ROOT / "packages"
    declared = set(store.SHARED.paths)
    for file in packages.rglob("*.py"):
        for name in re.findall(r"^(\w+) = (?:store\.)?Schema\(", file.read_text(), re.MULTILINE):
            module = ".".join(file.relative_to(packages).with_suffix("").parts)
            schema = getattr(importlib.import_module(module), name)
            db.require(schema)
            declared |= schema.paths.keys()
    query = "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE c.name = 'repo'"
    assert {name for (name,) in db.execute(query)} == declared
