import json
import subprocess
import sys
from pathlib import Path

import pytest

from support import world
from support.merging import (
    greeting,
    land,
    notices,
    parting,
    pcc_merge,
    set_fields,
    start_landing,
    state,
    statuses,
    subjects,
    with_function,
    workspace,
)
from support.world import commit, git, write


def test_eight_workspaces_that_add_to_one_file_all_land_with_tests(repo, scratch, monkeypatch):
    modules = ["re", "sys", "json", "math", "time", "abc", "io", "stat"]
    paths = [workspace(repo, m, {"app.py": with_function(f"use_{m}", m)}) for m in modules]
    workspace(repo, "idle")
    calls = "[f() for name, f in vars(app).items() if name.startswith('use_')]"
    monkeypatch.setenv("PCC_LAND_TEST", f'{sys.executable} -Sc "import app; print(len({calls}))"')
    monkeypatch.setenv("PCC_WORKTREE_POST_CREATE", f"echo once >>{scratch}/set-ups")
    monkeypatch.setenv("PCC_LAND_SETUP", "lockfiles")

    done = pcc_merge(repo, "land", "--all")

    assert statuses(done) == [(module, "landed") for module in modules]
    assert [record["resolved"] for record in done] == [[]] + [["app.py"]] * 7
    assert [int(Path(record["log"]).read_text().split()[-1]) for record in done] == list(
        range(1, 9)
    )
    assert subjects(repo) == [f"{module} 1" for module in modules]
    assert git(repo, "status", "--porcelain") == ""
    assert not any(path.exists() for path in paths)
    assert (scratch / "set-ups").read_text() == "once\n"
    assert pcc_merge(repo, "land", "--all") == pcc_merge(repo, "radar") == []


def test_of_two_that_fail_together_one_lands_and_no_failure_stops_the_rest(repo):
    workspace(repo, "one", {"one.flag": "", "app.py": greeting("one")})
    two = workspace(repo, "two", {"two.flag": ""})
    clash = workspace(repo, "clash", {"app.py": greeting("clash")})
    workspace(repo, "last", {"last.txt": ""})
    test = "test ! -e litter && touch litter && ! ls one.flag two.flag"
    before = state(repo), state(two), state(clash)
    expected = [("one", "landed"), ("two", "tests_failed"), ("clash", "conflict")]
    expected.append(("last", "landed"))

    assert statuses(land(repo, "--test", test, "--all", "--dry-run", status=1)) == expected
    assert state(repo) == before[0]
    done = land(repo, "--test", test, "one", "two", "nobody", "clash", "last", status=2)

    assert statuses(done) == expected
    assert (done[1]["output"], done[2]["conflicts"]) == ("one.flag\ntwo.flag", ["app.py"])
    assert subjects(repo) == ["one 1", "last 1"]
    assert (state(two), state(clash)) == before[1:]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["one"], "no test command"),
        (["--no-test"], "give names"),
        (["--test", " ", "one"], "is empty"),
        (["--undo", "--squash"], "no other flag"),
    ],
)
def test_wrong_usage_is_one_line(repo, words, said):
    error = world.run("pcc-merge", "land", *words, cwd=repo, status=2).stderr
    assert said in error
    assert error.count("\n") == 1


def test_uncommitted_work_blocks_and_commit_takes_all_but_template_files(repo):
    write(repo, {".env": "secret\n"})
    write(repo, {".parallel-cc.json": '{"worktree": {"copyFiles": [".env"]}}'})
    path = workspace(repo, "one")
    write(path, {"one.txt": "one\n"})
    git(path, "add", "-A")
    git(path, "commit", "-qm", "one 1", "one.txt")
    write(path, {"app.py": greeting("one"), "café b.txt": "new\n"})
    before = state(path)
    assert "uncommitted work in app.py" in land(repo, "one", status=1)[0]["reason"]
    hook = repo / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\necho the hook says no; exit 1\n")
    hook.chmod(0o755)
    assert "says no" in land(repo, "one", "--commit", "Rest", status=1)[0]["reason"]
    hook.unlink()
    land(repo, "one", "--commit", "Rest", "--dry-run")
    assert state(path) == before

    assert land(path, "one", "--commit", "Rest", "--squash")[0]["reclaimed"]

    assert git(repo, "log", "-1", "--format=%B").split("\n\n") == ["one 1", "Rest\n"]
    landed = git(repo, "diff", "-z", "--name-only", "HEAD^", "HEAD").split("\0")
    assert landed == ["app.py", "café b.txt", "one.txt", ""]


def test_claims_holds_and_commits_from_before_the_base_block(repo, agents):
    workspace(repo, "low", {"app.py": greeting("low")}, {"low.txt": ""})
    workspace(repo, "high", {"app.py": greeting("high")}, flags=("--base", "low"))
    agents.start(repo, "boss")
    world.run("pcc-claim", "add", "--mode", "exclusive", "low.txt", cwd=repo)
    claimed, carrying = land(repo, "low", "high", "--accept", status=1)
    assert "boss holds an exclusive claim on low.txt" in claimed["reason"]
    assert "carry along 2 commits" in carrying["reason"]
    agents.kill("boss")
    set_fields(repo, "low", hold="its task failed")
    assert "its task failed" in land(repo, "low", status=1)[0]["reason"]
    land(repo, "low", "high", "--accept", "--squash")
    assert subjects(repo) == ["low 1", "high 1"]


def test_work_in_the_target_s_checkout_is_never_touched(repo):
    workspace(repo, "edit", {"app.py": greeting("edit")})
    data = workspace(repo, "data")
    write(data, {"local.db": "theirs"})
    git(data, "add", "-f", "local.db")
    commit(data, {})
    workspace(repo, "apart", {"apart.txt": ""})
    write(repo, {"app.py": parting("mine"), "local.db": "precious", "README.md": "staged\n"})
    git(repo, "add", "README.md")
    git(repo, "config", "merge.autoStash", "true")
    files, _, _, status = state(repo)
    done = land(repo, "--all", status=1)
    assert statuses(done) == [("edit", "blocked"), ("data", "blocked"), ("apart", "landed")]
    assert "app.py has uncommitted changes in the main checkout" in done[0]["reason"]
    assert state(repo)[::3] == (files | {"apart.txt": b""}, status)
    land(repo, "--undo")
    assert state(repo)[::3] == (files, status)


def test_an_agent_mid_turn_is_waited_for_and_then_told(repo, agents):
    boss = agents.start(repo, "boss")

    def fire(event):
        payload = json.dumps({"hook_event_name": event, "cwd": str(repo), "prompt": "go"})
        env = {"PARALLEL_CC_SESSION_ID": boss["id"]}
        world.run("pcc-session", "hook", stdin=payload, env=env)

    workspace(repo, "one", {"one.txt": ""})
    two = workspace(repo, "two", {"two.txt": ""})
    workspace(repo, "three", {"three.txt": ""})
    fire("UserPromptSubmit")
    # A person's other terminal, in the agent's own checkout.
    with start_landing(repo, "--no-test", "one", stderr=subprocess.PIPE) as landing:
        assert "for boss to end its turn" in landing.stderr.readline()
        assert subjects(repo) == []
        fire("Stop")
    assert subjects(repo) == ["one 1"]
    fire("UserPromptSubmit")
    own = world.run("pcc-merge", "land", "--no-test", "--session", "boss", "three", cwd=repo)
    assert "waiting" not in own.stderr
    land(two, "two", env={"PCC_LAND_WAIT": "0.1"})
    told = [notice["text"] for notice in notices(repo, "target_moved")]
    assert ["one.txt" in told[0], "two.txt" in told[2]] == [True, True]


def test_a_live_workspace_lands_what_it_has_at_head_and_goes_on(repo, agents):
    path = agents.start(repo, "live", "--worktree")["path"]
    git(path, "switch", "-qc", "elsewhere")
    commit(path, {"app.py": with_function("live", "re")}, "live 1")
    commit(repo, {"app.py": with_function("main", "sys")}, "main 1")
    assert land(repo, "--all") == []
    assert not land(path, "live")[0]["reclaimed"]
    commit(path, {"app.py": greeting("again", with_function("live", "re"))}, "live 2")
    assert pcc_merge(path, "radar") == pcc_merge(path, "check") == []
    write(path, {"more.txt": ""})
    for flags in ((), ("--commit", "More")):
        (refused,) = land(repo, "live", *flags, status=1)
        assert refused["code"] == "uncommitted"
        assert "once the agent has ended" in refused["reason"]
    land(path, "live", "--commit", "More")
    assert subjects(repo) == ["main 1", "live 1", "live 2", "More"]


def test_records_land_as_they_arrive_each_in_its_repository(repo, scratch):
    other = world.make_repo(scratch / "other")
    path = workspace(repo, "one", {"one.txt": ""})
    workspace(other, "two", {"two.txt": ""})
    task = {"type": "task", "repo": str(repo), "name": "one", "branch": "one", "path": str(path)}
    nothing = task | {"name": "idle", "branch": None, "path": None}
    with start_landing(scratch, "--test", "cat", "-", stdin=subprocess.PIPE) as landing:
        print(json.dumps(nothing), json.dumps(task), sep="\n", file=landing.stdin, flush=True)
        assert json.loads(landing.stdout.readline())["status"] == "landed"
        rest, _ = landing.communicate(world.run("pcc-session", "workspaces", cwd=other).stdout)
    assert (landing.returncode, json.loads(rest)["repo"]) == (0, str(other))
    assert (other / "two.txt").exists()


def test_undo_brings_the_workspace_back_unless_the_target_has_moved_on(repo):
    path = workspace(repo, "one", {"app.py": greeting("one")})
    write(path, {"local.db": "precious"})
    commit(repo, {"main.txt": ""})
    before = state(repo), state(path)
    follower = workspace(repo, "follower", {"follower.txt": ""})
    land(repo, "one")
    git(follower, "rebase", "-q", "main")
    write(repo, {"app.py": greeting("mine")})
    assert ". Stash them" in world.run("pcc-merge", "land", "--undo", cwd=repo, status=1).stderr
    git(repo, "stash")
    assert statuses(land(repo, "--undo")) == [("one", "undone")]
    assert (state(repo), state(path)) == before
    assert "no landing" in world.run("pcc-merge", "land", "--undo", cwd=repo, status=1).stderr
    assert "bring back one" in land(repo, "follower", status=1)[0]["reason"]
    land(repo, "one", "follower", "--squash")
    assert subjects(repo) == ["Change", "one 1", "follower 1"]
    commit(repo, {"later.txt": ""})
    assert "moved on" in world.run("pcc-merge", "land", "--undo", cwd=repo, status=1).stderr


def test_push_builds_on_the_remote_and_cannot_be_undone(repo, scratch):
    git(scratch, "clone", "-q", "--bare", repo, "remote.git")
    git(scratch, "clone", "-q", "remote.git", "colleague")
    git(repo, "remote", "add", "origin", scratch / "remote.git")
    workspace(repo, "one", {"one.txt": ""})
    commit(scratch / "colleague", {"theirs.txt": ""}, "theirs")
    git(scratch / "colleague", "push", "-q")
    git(repo, "switch", "-qc", "aside")
    assert land(repo, "one", "--push")[0]["pushed"]
    assert subjects(scratch / "remote.git") == ["theirs", "one 1"]
    assert git(repo, "rev-parse", "main") == git(scratch / "remote.git", "rev-parse", "main")
    assert "pushed" in world.run("pcc-merge", "land", "--undo", cwd=repo, status=1).stderr
