import json
import os
import shutil
from pathlib import Path

from front.terminal import Terminal
from support import world
from support.forge import Forge

MAKEFILE = "setup:\n\tcp .env ready\ntest:\n\tgrep -q 1 ready && test ! -e broken\n"
PROJECT = {"Makefile": MAKEFILE, ".gitignore": ".env*\nready\n"}


def by_key(*flags):
    found = world.records("pcc", "init", *flags)
    return {record["key"]: (record["action"], record["value"]) for record in found}


def test_an_interview_leads_to_a_first_tested_landing(repo):
    world.needs("make")
    world.commit(repo, PROJECT)
    world.write(repo, {".env": "A=1\n", ".env.production": "A=2\n"})
    assert "--yes" in world.run("pcc", "init", status=2).stderr
    assert by_key("--dry-run") == {
        "worktree.postCreate": ("proposed", "make setup"),
        "worktree.copyFiles": ("proposed", [".env"]),
        "task.setup": ("proposed", "make setup"),
        "land.test": ("proposed", "make test"),
        "land.batch": ("proposed", True),
        "land.retries": ("proposed", 1),
    }
    with Terminal("pcc", "init") as terminal:
        assert "make test" in terminal.expect("Add these")
        terminal.type("n\n")
        terminal.expect("nothing was changed")
    assert not (repo / ".parallel-cc.json").exists()

    with Terminal("pcc", "init") as terminal:
        for question in ("Add these", "Make `claude`", "run the tests in it?"):
            terminal.expect(question)
            terminal.type("\n")
        terminal.expect("passed the tests")
        assert terminal.process.wait() == 0
    assert "pcc.bash" in (Path.home() / ".bashrc").read_text()
    assert world.records("pcc", "session", "workspaces") == []

    for name in ("good", "broken"):
        world.commit(world.records("pcc", "session", "create", name)[0]["path"], {name: ""})
    landings = world.records("pcc", "land", "good", "broken", status=1)
    assert {r["name"]: r["status"] for r in landings} == {
        "good": "landed",
        "broken": "tests_failed",
    }
    world.commit(repo, {"broken": ""})
    assert "tests exited with 2" in world.run("pcc", "init", "--yes", "--prove", status=1).stderr


def test_no_value_is_replaced_and_no_strangers_file_becomes_trusted(repo):
    theirs = '{\r\n\t"land.test": "touch ran",\r\n\t"land": {"batch": false}\r\n}\r\n'
    world.commit(repo, PROJECT | {".parallel-cc.json": theirs})
    world.run("pcc", "config", "set", "--global", "task.setup", "mine")

    done = world.run("pcc", "init", "--yes", "--prove", status=1)

    assert "run `pcc trust`" in done.stderr
    assert not list(repo.parent.glob("**/ran"))
    written = (repo / ".parallel-cc.json").read_bytes()
    assert json.loads(written) == {
        "land.test": "touch ran",
        "land": {"batch": False, "retries": 1},
        "worktree": {"postCreate": "make setup"},
    }
    assert {action for action, _ in by_key("--yes").values()} == {"kept"}
    assert (repo / ".parallel-cc.json").read_bytes() == written
    assert not (Path.home() / ".bashrc").exists()


def test_what_is_missing_is_named_and_nothing_is_guessed(repo, scratch):
    (scratch / "only").mkdir()
    (scratch / "only/git").symlink_to(shutil.which("git"))
    done = world.run(shutil.which("pcc"), "init", "--yes", env={"PATH": str(scratch / "only")})
    assert (done.stdout, sorted(os.listdir(repo))) == ("", [".git", "README.md"])
    assert "found no project of uv" in done.stderr
    assert "`bubblewrap`" in done.stderr or "sandbox-runtime" in done.stderr
    world.write(repo, {"go.mod": ""})
    assert "for go are not committed" in world.run("pcc", "init", "--dry-run").stderr


def test_work_for_a_protected_branch_goes_by_pull_request(repo):
    with Forge(repo) as forge:
        assert by_key("--dry-run") == {}
        forge.protected.add("main")
        assert by_key("--dry-run") == {"land.via": ("proposed", "pr")}
