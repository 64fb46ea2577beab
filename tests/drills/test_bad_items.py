"""One damaged item never hides the others, in any listing or clean-up."""

import json
import shutil
from pathlib import Path

from support import boxes, world
from support.world import git

DAMAGE = {
    "gone": lambda path, admin: shutil.rmtree(path),
    "a-file": lambda path, admin: (shutil.rmtree(path), path.write_text("")),
    "bad-link": lambda path, admin: (path / ".git").write_text("garbage"),
    "bad-index": lambda path, admin: (admin / "index").write_text("garbage"),
    "bad-head": lambda path, admin: (admin / "HEAD").write_text("garbage"),
    "bad-mark": lambda path, admin: [file.write_text("{") for file in admin.glob("pcc-*")],
    "no-admin": lambda path, admin: shutil.rmtree(admin),
    "bad-ref": lambda path, admin: (admin / "../../refs/heads/bad-ref").write_text("1" * 40 + "\n"),
}


def printed(*argv):
    done = world.run(*argv, "--json", status=None)
    assert "Traceback" not in done.stderr and "unexpected" not in done.stderr, (argv, done.stderr)
    return [json.loads(line) for line in done.stdout.splitlines()]


def names(*argv):
    return {record.get("name") for record in printed(*argv)}


def test_damaged_workspaces_hide_no_others(repo, agents):
    paths = {}
    for name in (*DAMAGE, "one", "two", "merged"):
        session = agents.start(repo, name, "--worktree")
        paths[name] = Path(session["path"])
        world.commit(paths[name], {"shared" if name in ("one", "two") else name: name})
        world.run("pcc-claim", "add", f"{name}.txt", cwd=paths[name])
        world.run("pcc-merge-watch", "subscribe", name, cwd=paths[name])
    world.run("pcc-session", "stop", *DAMAGE, "merged")
    git(repo, "merge", "merged")
    for name, damage in DAMAGE.items():
        damage(paths[name], repo / ".git/worktrees" / name)

    for argv in [
        ("pcc", "status"),
        ("pcc-session", "list"),
        ("pcc-session", "workspaces", "--disk"),
        ("pcc-session", "workspaces", "--all"),
    ]:
        assert {"one", "two"} <= names(*argv)
    assert {"one", "two"} <= {r["holder"] for r in printed("pcc-claim", "list")}
    assert ["one", "two"] in [r["between"] for r in printed("pcc-merge", "radar")]
    assert "merged" in {r.get("branch") for r in printed("pcc-merge-watch", "poll")}
    assert "merged" in names("pcc", "cleanup")
    world.run("pcc-claim", "cleanup")
    printed("pcc", "summary")
    assert printed("pcc", "doctor")
    world.run("pcc-session", "stop", "one", "two")
    assert "one" in names("pcc-merge", "rebase", "--all")
    printed("pcc-merge", "land", "--all", "--batch", "--test", "true")
    assert (repo / "shared").exists()


def test_damaged_tasks_reviews_and_templates_hide_no_others(repo, scratch):
    home = scratch / "pcc"
    with boxes.provider("bubblewrap", scratch):
        flags = ("--keep-prompt", "--command", "touch made")
        tasks = world.records("pcc-task", "run", "--task", "Bad", "--task", "Good", *flags)
    for file in (home / "tasks" / next(t["id"] for t in tasks if t["name"] == "bad")).iterdir():
        if file.is_file():
            file.write_bytes(b"\xff{")
    assert {"bad", "good"} <= names("pcc-task", "list")
    assert {"bad", "good"} <= names("pcc", "status")
    assert names("pcc-task", "usage", "--by", "task")
    printed("pcc", "summary")
    printed("pcc-task", "wait", "--all")
    printed("pcc-task", "retry", "--all")
    world.run("pcc", "config", "set", "--global", "cleanup.retention", "0")
    assert {"bad", "good"} <= names("pcc-task", "cleanup")

    world.write(scratch, {"note.txt": "words"})
    ids = [world.records("pcc-review", "request", "--what", what)[0]["id"] for what in "ab"]
    for review in ids:
        world.run("pcc-review", "submit", review, "--text=No", f"--attach={scratch}/note.txt")
    shutil.rmtree(home / "reviews" / ids[0])
    assert [record["id"] for record in printed("pcc-review", "list")] == ids
    assert [record["id"] for record in printed("pcc-review", "take")] == ids

    files = {"bad.toml": "setup = [", "good.toml": 'setup = "true"'}
    world.write(scratch / "home/.config/pcc/templates", files)
    assert "good" in names("pcc-sandbox", "templates", "list")
