import os
import sqlite3
from pathlib import Path

import pytest

from pcc_common import places
from pcc_common.caller import Caller
from pcc_common.state import store
from pcc_common.system import log
from pcc_front.checks import programs
from pcc_front.checks import store as store_check
from support import world


@pytest.fixture(autouse=True)
def no_container_engine(scratch, monkeypatch):
    monkeypatch.setitem(os.environ, "DOCKER_HOST", f"unix://{scratch}/no-engine")


def doctor(*flags, status=0):
    """{name: [finding…]}"""
    found = {}
    for check in world.records("parallel-cc", "doctor", *flags, status=status):
        said = f"{check['state']}: {check['detail']} -> {check['remedy']}"
        found.setdefault(check["name"], []).append(said)
    return found


def test_doctor_names_each_fault_and_fix_repairs_what_it_can(repo):
    world.run("parallel-cc", "install", "--hooks", "--alias")
    settings = Path.home() / ".claude/settings.json"
    settings.write_text(settings.read_text().replace('"Stop"', '"Gone"'))
    Path(places.user_data("hooks", "pcc-hook")).chmod(0o644)
    world.write(places.home(), {"state.db": "garbage" * 1000, log.FAULTS: "cut off\n"})
    for _ in range(2):
        log.fault("edit hook", OSError("disk full"))
    world.write(repo, {".parallel-cc.json": '{"worktree": {"spare": 1, "postCreate": "make"}}'})

    found = doctor(status=1)
    assert found["alias"] == ["ok: ~/.bashrc -> None"]
    assert found["mcp"] == ["off: not installed -> Run `pcc install --mcp`."]
    for name in ("hooks", "scripts", "store"):
        assert found[name][0].startswith("broken")
        assert "doctor --fix" in found[name][0]
    assert "edit hook: disk full" in found["faults"][0]
    assert "2 times" in found["faults"][0]
    assert "Did you mean worktree.spares?" in found["settings"][0]
    assert "pcc trust" in found["settings"][1]

    assert doctor("--fix")["store"][0].startswith("fixed")
    assert next(Path(places.home()).glob("state.db.damaged-*")).read_text() == "garbage" * 1000
    world.write(repo, {".parallel-cc.json": '{"worktree": {"spares": "many"}}'})
    found = doctor(status=1)
    assert {found[name][0][:3] for name in ("hooks", "store", "faults")} == {"ok:"}
    assert "scripts" not in found
    assert "must be a whole number" in found["settings"][0]


def test_fix_finds_the_workspaces_of_a_damaged_store_again(repo):
    world.run("pcc-session", "create", "auth")
    for journal in Path(places.home()).glob("state.db-*"):
        journal.unlink()
    world.write(places.home(), {"state.db": "garbage" * 1000})
    assert doctor("--fix")["workspaces"][0].startswith("fixed: the store does not know auth;")
    assert world.run("pcc-session", "workspaces", "--field", "name").stdout == "auth\n"


def test_a_locked_store_is_reported_and_never_set_aside(monkeypatch):
    monkeypatch.setattr(store_check, "_PATIENCE", 0.05)
    store.connect().close()
    holder = sqlite3.connect(places.home("state.db"))
    holder.execute("BEGIN IMMEDIATE")
    [check] = store_check.the_store(Caller())
    holder.close()
    assert (check.state, check.fix) == ("broken", None)
    assert "locked" in check.detail


def test_an_old_git_is_broken(scratch):
    world.write(scratch, {"bin/git": "#!/bin/sh\necho git version 2.9.5 '(Apple Git-99)'\n"})
    (scratch / "bin/git").chmod(0o755)
    [check] = programs.git_version(Caller())
    assert (check.state, check.remedy) == ("broken", "Install git 2.38 or later.")


def test_scripts_that_link_to_another_installation_are_named_until_they_are_fixed(scratch):
    world.run("pcc", "install", "--alias")
    old = scratch / "old/bin"
    world.write(old, {"pcc-session": "", "pcc": (world.COMMANDS / "pcc").read_text()})
    world.run(world.COMMANDS / "python", old / "pcc", "--version")

    assert f"other installation, in {old} -> Run" in doctor(status=1)["scripts"][0]
    assert doctor("--fix")["scripts"][0].startswith("fixed")
    assert Path(places.user_data("commands", "pcc")).resolve() == world.COMMANDS / "pcc"
