"""Usage: PYTHONPATH=tests .venv/bin/python -m promises.store_world NAME

Uses pcc in a scratch world, and keeps what that left behind as stored/NAME.tar.gz.
"""

import json
import os
import shutil
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from pcc_common.state import relocation
from support import boxes, world
from support.world import git, records, run

FOLDER = Path(__file__).with_name("stored")
PLACEHOLDER = "/ROOT"
WORK = {"README.md": "unstaged\n", "untracked": "u\n", "local.db": "rows\n"}
LISTINGS = (
    "pcc-session list --all",
    "pcc-session workspaces --all",
    "pcc-session events",
    "pcc-merge-watch events",
    "pcc-merge landings",
    "pcc-task list",
    "pcc-task repair --list",
    "pcc-sandbox list --all",
    "pcc-mcp keys list",
    "parallel-cc config get worktree.copyFiles",
)


def relocate(top, old, new):
    for file in top.rglob("*"):
        if file.is_file() and not file.is_symlink():
            content = file.read_bytes()
            is_text = b"\0" not in content or file.name == relocation.NOTE
            if is_text and old.encode() in content:
                file.write_bytes(content.replace(old.encode(), new.encode()))


def _use(repo):
    world.commit(repo, {".gitignore": "*.db\n.parallel-cc.json\n"})
    run("parallel-cc", "config", "set", "worktree.copyFiles", ".env")
    agents = world.Agents()
    try:
        agents.start(repo, "desk")
        auth, spike, parked = (agents.start(repo, n)["path"] for n in ("auth", "spike", "parked"))
        world.commit(auth, {"auth": "landed\n"})
        for path in (spike, parked):
            world.commit(path, {"committed": "c\n"})
            world.write(path, {"README.md": "staged\n"})
            git(path, "add", "README.md")
            world.write(path, WORK)
        run("pcc-claim", "add", "--mode", "exclusive", "committed", cwd=parked)
        run("pcc-session", "send", "--to", "parked", "Unread")
        run("pcc-merge-watch", "subscribe", "auth", cwd=parked)
        run("pcc-merge", "radar", status=None)
        run("pcc-session", "stop", "desk", "auth", "spike", "parked")
    finally:
        agents.kill_all()
    run("pcc-merge", "land", "--test", "true", "auth")
    run("pcc-merge-watch", "poll")
    run("pcc-session", "discard", "spike")
    run("pcc-task", "run", "--prompt", "Do nothing", "--command", "true")
    plan = "- touch broken (name: typo)\n- touch later (after: typo)\n"
    agent = 'if [ -n "$PCC_REPAIR" ]; then echo $$ >> broken; else sh; fi'
    night = ("--land", "--test", "test ! -e broken", "--repair", "1", "--command", agent)
    run("pcc-task", "run", *night, "-", stdin=plan, status=1)
    run("pcc-review", "request", "--what", "Look")
    run("pcc-mcp", "keys", "add", "team")


def _keep(top, name):
    printed = {command: records(*command.split()) for command in LISTINGS}
    (top / "expected.json").write_text(json.dumps(printed, indent=1))
    with closing(sqlite3.connect(top / "pcc/state.db")) as db:
        (top / "state.sql").write_text("\n".join(db.iterdump()))
    for file in [*top.glob("pcc/state.db*"), *top.glob("repo/.git/hooks/*.sample")]:
        file.unlink()
    shutil.rmtree(top / "home")
    shutil.rmtree(top / "pcc/trust")  # It is bound to the path.
    relocate(top, str(top), PLACEHOLDER)
    with tarfile.open(FOLDER / f"{name}.tar.gz", "x:gz") as archive:
        for entry in sorted(top.iterdir()):
            archive.add(entry, entry.name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch).resolve()
        variables = world.environment(top) | boxes.native("bubblewrap", top)
        os.environ.clear()
        os.environ.update(variables)
        os.chdir(world.make_repo(top / "repo"))
        _use(top / "repo")
        _keep(top, sys.argv[1])
