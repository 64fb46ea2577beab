"""`land` blocks on a finding, and names the other party."""

from support import world
from support.merging import APP, land, pcc_merge, workspace
from support.world import commit, git

SLUG = "def slug():\n    return 1\n\n\n"


def test_each_kind_blocks_a_landing_until_it_is_accepted(scratch):
    repo = world.make_repo(scratch / "repo", {"app.py": APP, "notes.md": "one\n"})
    first = {"app.py": SLUG + APP, "notes.md": "two\n", "migrations/0002_a.sql": "a\n"}
    workspace(repo, "a", first)
    workspace(repo, "twice", {"app.py": f"{APP}\n\n{SLUG}"})
    workspace(repo, "numbered", {"migrations/0002_b.sql": "b\n"})
    marked, stale = workspace(repo, "marked", {"notes.md": "three\n"}), workspace(repo, "stale")
    land(repo, "a")
    world.run("git", "rebase", "main", cwd=marked, status=1)
    git(marked, "add", "-A")
    git(marked, "-c", "core.editor=true", "rebase", "--continue")
    git(stale, "reset", "--soft", "main")
    commit(stale, {"stale.txt": "mine\n"})
    tip = commit(repo, {"later.txt": ""})
    pcc_merge(repo, "rebase", "stale")

    landings = land(repo, "--all", status=1)

    found = {
        r["name"]: [(f["kind"], f["path"], f["other"]) for f in r["findings"]] for r in landings
    }
    assert found == {
        "twice": [("duplicate", "app.py", "a")],
        "numbered": [("migration", "migrations/0002_b.sql", "a")],
        "marked": [("markers", "notes.md", None)],
        "stale": [("undoes", path, "a") for path in sorted(first)],
    }
    assert git(repo, "rev-parse", "HEAD") == tip
    assert land(repo, "--accept", "twice")[0]["findings"][0]["name"] == "slug"
