"""The radar reads only what is shared, merges only what has changed, and says each thing once."""

import re
from collections import Counter

import pytest

from support import world
from support.merging import APP, greeting, notices, pcc_merge, with_function, workspace
from support.world import commit, git, write


@pytest.fixture
def repo(scratch):
    return world.make_repo(scratch / "repo", {"app.py": APP, "easy.py": APP})


def traced(repo, status=1):
    """Returns the radar's records, and how many merges it ran."""
    done = world.run("pcc-merge", "radar", cwd=repo, status=status, env={"PCC_DEBUG": "1"})
    return world.checked_records(done.stdout), done.stderr.count(" merge-tree ")


def sizes(repo):
    return {path: path.stat().st_size for path in (repo / ".git").rglob("*") if path.is_file()}


def test_a_crowd_gets_one_notice_each_and_only_what_changed_is_merged_again(repo):
    def join(name):
        path = workspace(repo, name)
        write(path, {"app.py": greeting(name), "easy.py": with_function(name, f"{name}_module")})
        return path

    first, *_ = [join(f"w{number}") for number in range(4)]
    records, merges = traced(repo)
    assert (len(records), merges) == (12, 6)
    write(first, {"unshared.txt": "edit\n"})
    again, merges = traced(repo)
    assert ([r["between"] for r in again], merges) == ([r["between"] for r in records], 0)

    join("late")
    assert traced(repo)[1] == 4
    texts = [notice["text"] for notice in notices(repo, "merge_conflict")]
    assert len(texts) == 5
    assert "the work of w1, w2, w3 in app.py (greet)." in texts[0]
    assert "can settle 1 more file" in texts[0]
    assert "easy.py" not in texts[0]
    table = world.run("pcc-merge", "radar", "--cached", "--table", cwd=repo, status=1).stdout
    assert [re.split("  +", row)[0] for row in table.splitlines()] == [
        "PATH",
        "app.py",
        "1 more file",
    ]

    write(first, {"app.py": greeting("w1")})
    records, merges = traced(repo)
    assert (Counter(record["path"] for record in records)["app.py"], merges) == (9, 4)


def test_unshared_files_are_not_read_and_untracked_folders_only_where_others_are(repo, scratch):
    git(repo, "config", "filter.spy.clean", f"echo %f >> {scratch}/read; cat")
    commit(repo, {".gitattributes": "*.dat filter=spy\n", "kept.dat": "1\n"})
    one = workspace(repo, "one", {"data/committed.dat": "one\n"})
    two = workspace(repo, "two")
    write(one, {"both/deep/new.txt": "one\n"})
    write(two, {"data/committed.dat": "two\n", "both/deep/new.txt": "two\n", "kept.dat": "2\n"})
    write(two, dict.fromkeys(("large.dat", "data/more.dat", "out/many.dat"), "x"))
    write(scratch, {"read": ""})
    done = world.run("pcc-merge", "radar", cwd=repo, status=1, env={"PCC_DEBUG": "1"})
    paths = [record["path"] for record in world.checked_records(done.stdout)]
    assert paths == ["both/deep/new.txt", "data/committed.dat"]
    assert "data/committed.dat" in (read := set((scratch / "read").read_text().split()))
    assert not read & {"large.dat", "data/more.dat", "out/many.dat"}
    assert not re.search(r"status .* -- .*\bout\b", done.stderr)


def test_an_uncommitted_move_into_a_new_folder_is_a_rename(repo):
    one, two = workspace(repo, "one"), workspace(repo, "two", {"app.py": greeting("two")})
    (one / "app.py").unlink()
    write(one, {"src/main.py": APP})
    assert pcc_merge(two, "radar") == []
    write(one, {"src/main.py": greeting("one")})
    assert [r["path"] for r in pcc_merge(two, "radar", status=1)] == ["src/main.py"]


def test_lfs_files_that_are_made_again_do_not_grow_the_repository(repo):
    world.needs("git-lfs")
    git(repo, "lfs", "install", "--local")
    git(repo, "lfs", "track", "*.bin")
    commit(repo, {"model.bin": b"\0" * 2000})
    one, two = workspace(repo, "one"), workspace(repo, "two")
    write(two, {"model.bin": b"\0" * 2000})
    write(one, {"model.bin": b"\1" * 2000})
    before = sizes(repo)
    assert pcc_merge(repo, "radar") == pcc_merge(one, "check") == []
    write(two, {"model.bin": b"\2" * 2000})
    assert [record["path"] for record in pcc_merge(repo, "radar", status=1)] == ["model.bin"]
    assert sizes(repo) == before


def test_names_and_migrations_that_both_add_are_reported_before_they_land(repo):
    slug = "def slug():\n    return 1\n\n\n"
    one = workspace(repo, "one", {"app.py": slug + APP, "db/migrations/0002_a.sql": "a\n"})
    two = workspace(repo, "two")
    write(two, {"app.py": f"{APP}\n\n{slug}", "db/migrations/0002_b.sql": "b\n"})

    def found(*command):
        records = pcc_merge(two, *command, status=1)
        return [(r["path"], r["kind"], *r["symbols"], r["between"][1]) for r in records]

    def expected(other):
        migration = ("db/migrations/0002_b.sql", "migration", "0002", other)
        return [("app.py", "duplicate", "slug", other), migration]

    assert found("radar") == expected("two")
    assert "app.py (slug is defined twice)" in notices(repo, "merge_conflict")[0]["text"]
    git(repo, "merge", "-q", git(one, "rev-parse", "HEAD"))
    assert found("radar") == found("check") == expected("main")
    pcc_merge(two, "rebase")
    assert found("radar") == expected("main")
    (two / "db/migrations/0002_b.sql").rename(two / "db/migrations/0003_b.sql")
    write(two, {"app.py": slug + APP})
    assert pcc_merge(two, "radar") == []
