import json
import os
import subprocess
from pathlib import Path

import pytest

from support import world
from support.merging import APP, greeting, notices, parting, pcc_merge, with_function, workspace
from support.model import Model, tool
from support.world import commit, git, write


@pytest.fixture
def repo(scratch):
    files = {"app.py": APP, "lib/a.txt": "a\n" * 9, "logo.png": b"\0one", "café b.txt": "b\n"}
    return world.make_repo(scratch / "it's my: repo", files)


def seen(records):
    return {(r["path"], *r["between"], r["kind"], r["resolvable"]) for r in records}


def git_files(repo):
    found = (path for path in (repo / ".git").rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in found}


def test_the_radar_merges_work_in_every_state_and_leaves_no_trace(repo, agents):
    agents.start(repo, "boss")
    one, two = workspace(repo, "one", {"app.py": greeting("hi")}), workspace(repo, "two")
    write(two, {"app.py": greeting("yo"), "new.txt": "two\n", "logo.png": b"\0two"})
    git(two, "add", "app.py")
    (two / "café b.txt").unlink()
    write(one, {"new.txt": "one\n", "logo.png": b"\0uno", "spot": "a file\n"})
    write(repo, {"app.py": parting("later"), "café b.txt": "c\n", "spot/inside": "a folder\n"})
    (repo / ".git/worktrees/two/index.lock").touch()
    before = git_files(repo)

    found = pcc_merge(one, "radar", "--hunks", status=1)

    assert seen(found) == {
        ("app.py", "one", "two", "both_modified", False),
        ("new.txt", "one", "two", "both_added", False),
        ("logo.png", "one", "two", "binary", False),
        ("café b.txt", "boss", "two", "modify_delete", False),
        ("spot", "boss", "one", "file_directory", False),
    }
    assert found[0]["symbols"] == ["greet"]
    sides = [found[0]["hunks"][0][side].split()[1] for side in ("base", "ours", "theirs")]
    assert sides == ['"hello"', '"hi"', '"yo"']
    assert git_files(repo) == before
    assert pcc_merge(repo, "radar", "--cached", "--hunks", status=1, env=no_git()) == found
    agents.kill("boss")
    assert len(pcc_merge(repo, "radar", "--cached", status=1)) == 3


def no_git():
    return {"PATH": str(world.COMMANDS)}


def test_a_stale_workspace_s_conflict_with_the_target_is_not_blamed_on_peers(repo):
    stale = workspace(repo, "stale", {"app.py": greeting("stale")})
    commit(repo, {"app.py": greeting("new")})
    fresh = workspace(repo, "fresh", {"app.py": parting("fresh", greeting("new"))})
    with_target = ("app.py", "stale", "main", "both_modified", False)
    assert seen(pcc_merge(repo, "radar", status=1)) == {with_target}

    write(stale, {"app.py": parting("mine", greeting("stale"))})
    found = pcc_merge(fresh, "radar", status=1)
    assert [(r["between"], r["symbols"], r["with_target"]) for r in found] == [
        (["fresh", "stale"], ["part"], False),
        (["stale", "main"], ["greet"], True),
    ]


def test_conflicts_are_found_through_renames(repo):
    old = workspace(repo, "old", {"app.py": greeting("old"), "lib/new.txt": "new\n"})
    git(repo, "mv", "app.py", "main.py")
    commit(repo, {})
    new = workspace(repo, "new", {"main.py": greeting("new")})
    git(new, "mv", "lib", "library")
    found = pcc_merge(old, "radar", status=1)
    assert [(r["path"], r["kind"]) for r in found] == [
        ("library/new.txt", "rename"),
        ("main.py", "both_modified"),
    ]


def test_a_file_that_became_a_folder_and_a_folder_that_became_a_link_are_read(repo):
    workspace(repo, "one", {"app.py": greeting("one"), "lib/a.txt": "one\n"})
    two = workspace(repo, "two")
    git(two, "rm", "-q", "app.py")
    write(two, {"app.py/inner.py": ""})
    (two / "lib").rename(two.parent / "elsewhere")
    (two / "lib").symlink_to("../elsewhere")
    assert {"app.py", "lib/a.txt"} <= {r["path"] for r in pcc_merge(repo, "radar", status=1)}


def test_both_are_told_once_and_again_if_it_gets_worse_and_watch_follows(repo):
    one = workspace(repo, "one", {"app.py": with_function("one", "re")})
    two = workspace(repo, "two")
    command = ["pcc-merge", "radar", "--watch", "--interval", "0.1"]
    with subprocess.Popen(command, cwd=repo, stdout=subprocess.PIPE) as watch:
        try:
            write(two, {"app.py": greeting("two", with_function("two", "sys"))})
            assert json.loads(watch.stdout.readline())["between"] == ["one", "two"]
        finally:
            watch.kill()
    for word in ("one", "hello", "one"):
        write(one, {"app.py": greeting(word, with_function("one", "re"))})
        pcc_merge(repo, "radar", status=1)
    texts = [notice["text"] for notice in notices(repo, "merge_conflict")]
    assert ["Nothing need be done" in text for text in texts] == [True, True, False, False]
    assert "the work of two in app.py (greet)" in texts[2]
    assert "the work of one in app.py (greet)" in texts[3]


def test_our_driver_hides_nothing_and_the_user_s_attributes_count(repo):
    commit(
        repo, {".gitattributes": "*.py merge=pcc\n", "lib/.gitattributes": "a.txt merge=union\n"}
    )
    git(repo, "config", "merge.pcc.driver", "pcc-merge file %O %A %B --path %P")
    one = workspace(repo, "one", {"app.py": with_function("one", "re"), "lib/a.txt": "1\n"})
    workspace(repo, "two", {"app.py": with_function("two", "sys"), "lib/a.txt": "2\n"})
    expected = {("app.py", "one", "two", "both_added", True)}
    assert seen(pcc_merge(one, "radar", status=1)) == expected
    assert seen(pcc_merge(one, "check", "--target", "two", status=1)) == expected


def test_check_takes_a_branch_s_commits_or_the_checkout_as_it_is(repo):
    one = workspace(repo, "one", {"app.py": parting("one")})
    commit(repo, {"app.py": greeting("main")})
    write(one, {"app.py": greeting("one")})
    before = git_files(repo)
    assert pcc_merge(repo, "check", "one") == []
    found = pcc_merge(one / "lib", "check", status=1)
    assert seen(found) == {("app.py", "one", "main", "both_modified", False)}
    assert git_files(repo) == before
    for words in (["nowhere"], ["one", "--target", "nowhere"]):
        said = world.run("pcc-merge", "check", *words, cwd=repo, status=2).stderr
        assert "'nowhere'" in said
        assert said.count("\n") == 1


def test_a_broken_checkout_stops_no_other(repo):
    for name in ("one", "two", "broken"):
        workspace(repo, name, {"app.py": greeting(name)})
    (repo / ".git/worktrees/broken/index").write_text("garbage")
    done = world.run("pcc-merge", "radar", cwd=repo, status=1)
    assert [r["between"] for r in world.checked_records(done.stdout)] == [["one", "two"]]
    assert "passed over broken" in done.stderr


def test_the_hook_returns_before_the_radar_runs_and_edits_share_a_run(repo, agents, scratch):
    session = agents.start(repo, "boss")
    flag = scratch / "pcc/run" / session["id"] / "radar"
    env = {"PARALLEL_CC_SESSION_ID": session["id"], "PCC_RADAR_DELAY": "1h"}
    hook = (world.ROOT / "hooks/pcc-hook", "radar")
    assert world.run(*hook, stdin=json.dumps({"cwd": str(repo)}), env=env).stdout == ""
    waiting = int(world.eventually(lambda: flag.exists() and flag.read_text()))
    write(scratch, {"bin/pcc-merge": "#!/bin/sh\necho started\n"})
    (scratch / "bin/pcc-merge").chmod(0o755)
    try:
        assert world.run(*hook, env=env).stdout == ""
    finally:
        os.kill(waiting, 9)
    world.eventually(lambda: world.run(*hook, env=env).stdout == "started\n")


def test_claude_code_hears_of_a_conflict_that_its_edit_made(repo, scratch):
    workspace(repo, "peer", {"notes.txt": "peer\n"})

    def once_the_radar_has_run(_request):
        world.eventually(
            lambda: world.run("pcc-merge", "radar", "--cached", cwd=repo, status=None).stdout
        )
        return tool("Read", file_path=str(repo / "app.py"))

    edit = tool("Write", file_path=str(repo / "notes.txt"), content="mine\n")
    with Model(edit, once_the_radar_has_run) as model:
        claude = (world.needs_npm("claude"), "-p", "go", "--permission-mode", "acceptEdits")
        subprocess.run(
            ["pcc-session", "run", "--", *claude, "--plugin-dir", world.ROOT / "hooks"],
            cwd=repo,
            env={**model.environment(), "PCC_RADAR_DELAY": "0"},
            stdin=subprocess.DEVNULL,
            check=True,
        )
    assert model.heard.count("conflicts with the work of peer in notes.txt") == 1
    assert not Path(scratch, "pcc/faults.jsonl").exists()
