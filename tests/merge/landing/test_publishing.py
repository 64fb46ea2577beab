"""What may land, and what follows in the remote and in the target's checkout."""

import json

import pytest

from pcc_merge import squash_message
from support import killing, world
from support.merging import (
    greeting,
    land,
    pcc_merge,
    state,
    statuses,
    subjects,
    with_function,
    workspace,
)
from support.world import commit, git, write


@pytest.fixture
def remote(repo, scratch):
    git(scratch, "clone", "-q", "--bare", repo, "remote.git")
    git(repo, "remote", "add", "origin", scratch / "remote.git")
    git(repo, "fetch", "-q")
    return scratch / "remote.git"


def hook(git_dir, name, text):
    write(git_dir, {f"hooks/{name}": f"#!/bin/sh\n{text}\n"})
    (git_dir / "hooks" / name).chmod(0o755)


def test_a_push_that_the_remote_refuses_moves_nothing(repo, remote):
    path = workspace(repo, "one", {"one.txt": ""})
    hook(remote, "pre-receive", "echo protected branch; exit 1")
    before = state(repo), state(path)
    [done] = land(repo, "one", "--push", status=1)
    assert (done["status"], done["code"], done["pushed"]) == ("blocked", "push_refused", False)
    assert "protected branch" in done["reason"]
    assert "--via pr" in done["reason"]
    assert (state(repo), state(path)) == before


def test_a_remote_that_moves_during_the_tests_is_built_on(repo, remote, scratch):
    git(scratch, "clone", "-q", remote, "colleague")
    commit(scratch / "colleague", {"theirs.txt": ""}, "theirs")
    workspace(repo, "one", {"one.txt": ""})
    land(
        repo, "one", "--push", "--test", f"git -C {scratch}/colleague push -q || test -e theirs.txt"
    )
    assert subjects(remote) == subjects(repo) == ["theirs", "one 1"]


@pytest.mark.parametrize("when", ["before", "before a fetch", "during the tests"])
def test_a_commit_that_was_force_pushed_away_is_not_published_again(repo, remote, when):
    workspace(repo, "one", {"one.txt": ""})
    commit(repo, {"secret.txt": ""}, "secret")
    git(repo, "push", "-q", "origin", "main")
    rewind = f"git -C {remote} update-ref refs/heads/main {git(repo, 'rev-parse', 'HEAD^')}"
    if when != "during the tests":
        world.run("sh", "-c", rewind)
    if when == "before a fetch":
        git(repo, "fetch", "-q")
    [done] = land(repo, "one", "--push", "--test", rewind, status=1)
    assert (done["code"], subjects(remote)) == ("rewound", [])
    world.run(*done["reason"].split("`")[1].split(), cwd=repo)
    land(repo, "one", "--push")
    assert subjects(remote) == ["one 1"]


def test_a_land_that_is_killed_around_its_push_is_finished_by_the_next(repo, remote, scratch):
    path = workspace(repo, "one", {"one.txt": ""})
    commit(repo, {"main.txt": ""}, "main 1")
    command = ["pcc-merge", "land", "--no-test", "--push", "one"]
    calls = '*" push --porcelain "* | *" merge -q "*'
    for step in killing.at_each_step(scratch, command, cwd=repo, calls=calls):
        pcc_merge(repo, *command[1:])
        assert subjects(remote) == subjects(repo) == ["main 1", "one 1"], step
        assert not path.exists()


def test_a_target_behind_its_remote_gives_advice_and_counts_that_hold(repo, remote, scratch):
    git(scratch, "clone", "-q", remote, "colleague")

    def publish(files):
        commit(scratch / "colleague", files)
        git(scratch / "colleague", "push", "-q")
        git(repo, "fetch", "-q")

    path = workspace(repo, "one", {"app.py": greeting("one")})
    publish({"theirs.txt": ""})
    git(path, "rebase", "-q", "origin/main")
    publish({"app.py": greeting("theirs")})
    assert "`git rebase origin/main`" in land(repo, "one", status=1)[0]["reason"]
    [listed] = world.records("pcc-session", "workspaces", cwd=repo)
    assert (listed["ahead"], listed["behind"]) == (1, 1)


def test_idle_agents_land_and_then_show_no_work_and_no_conflict(repo, agents):
    sessions = {n: agents.start(repo, n, "--worktree") for n in ("one", "two", "busy", "dirty")}
    for name, module in zip(sessions, ("re", "sys", "io", "abc"), strict=True):
        files = {"app.py": with_function(name, module)} if len(name) == 3 else {name: ""}
        commit(sessions[name]["path"], files, name)
    write(sessions["dirty"]["path"], {"draft.txt": ""})
    turn = json.dumps({"hook_event_name": "UserPromptSubmit", "cwd": sessions["busy"]["path"]})
    env = {"PARALLEL_CC_SESSION_ID": sessions["busy"]["id"]}
    world.run("pcc-session", "hook", stdin=turn, env=env)
    assert pcc_merge(repo, "radar", status=None)

    done = land(repo, "--idle")

    assert statuses(done) == [("one", "landed"), ("two", "landed")]
    listed = world.records("pcc-session", "workspaces", cwd=repo)
    assert [record["ahead"] for record in listed] == [0, 0, 1, 1]
    assert pcc_merge(repo, "radar", "--cached") == pcc_merge(repo, "radar") == []
    assert land(repo, "--idle") == []


def test_a_guess_about_order_is_said_and_can_be_shown(repo):
    commit(repo, {"list.py": 'STEPS = [\n    "start",\n]\n'})
    for name in ("one", "two"):
        workspace(repo, name, {"list.py": f'STEPS = [\n    "start",\n    "{name}",\n]\n'})
    said = world.run("pcc-merge", "land", "--no-test", "--all", "--table", cwd=repo)
    assert "guessed the order of additions in list.py:" in said.stdout
    assert "Order guessed in two" in said.stderr
    shown = world.run("pcc-merge", "landings", "--guesses", "--table", "two", cwd=repo).stdout
    assert shown.index('"one"') < shown.index('"two"')


def test_findings_block_and_name_the_other_party_until_accepted(repo):
    workspace(repo, "one", {"migrations/0002_one.sql": "select 1;\n"})
    workspace(repo, "two", {"migrations/0002_two.sql": "select 2;\n"})
    _, blocked = land(repo, "--all", "--batch", status=1)
    assert (blocked["code"], blocked["findings"][0]["other"]) == ("findings", "one")
    assert land(repo, "two", "--accept")[0]["findings"] == blocked["findings"]


def test_at_lands_only_what_was_shown(repo):
    path = workspace(repo, "one", {"one.txt": ""})
    shown = git(path, "rev-parse", "HEAD")
    commit(path, {"unseen.txt": ""})
    assert land(repo, "one", "--at", shown, status=1)[0]["code"] == "changed"
    two = workspace(repo, "two", {"two.txt": ""})
    tips = ("--at", shown, "--at", git(two, "rev-parse", "--short", "HEAD"))
    assert [r["code"] for r in land(repo, "one", "two", *tips, status=1)] == ["changed", None]

    def as_shown():
        return "--at", world.records("pcc-session", "diff", "one", cwd=repo)[0]["at"]

    clean = as_shown()
    (path / "draft.txt").write_text("seen")
    dirty = as_shown()
    (path / "draft.txt").write_text("unseen")
    for at in (clean, dirty):
        assert land(repo, "one", "--commit=Draft", *at, status=1)[0]["code"] == "changed"
    (path / "draft.txt").write_text("seen")
    (failed,) = land(repo, "one", "--commit=Draft", *dirty, "--test", "false", status=1)
    assert failed["status"] == "tests_failed"
    land(repo, "one", *dirty)
    assert (repo / "draft.txt").read_text() == "seen"


def test_work_that_mends_a_failed_landing_carries_it_along(repo):
    workspace(repo, "buggy", {"feature.txt": "", "bug.txt": "yes"})
    workspace(repo, "mend", {"bug.txt": "no"}, flags=("--base", "buggy"))
    commit(repo, {"main.txt": ""}, "main 1")
    test = ("--test", "! grep yes bug.txt")
    assert land(repo, "mend", status=1)[0]["code"] == "carries"
    land(repo, "mend", "--carry", "--dry-run")
    land(repo, *test, "buggy", status=1)
    land(repo, *test, "mend")
    assert land(repo, *test, "buggy")[0]["reclaimed"]
    assert subjects(repo) == ["main 1", "buggy 1", "mend 1"]


def test_a_submodule_follows_even_to_a_commit_that_only_the_workspace_has(repo, scratch):
    git(repo, "config", "--global", "protocol.file.allow", "always")
    git(repo, "submodule", "-q", "add", world.make_repo(scratch / "library"), "lib")
    commit(repo, {})
    path = workspace(repo, "bump")
    git(path, "submodule", "-q", "update", "--init")
    commit(path / "lib", {"new.txt": ""})
    commit(path, {})
    land(repo, "bump")
    assert ((repo / "lib/new.txt").exists(), git(repo, "status", "--porcelain")) == (True, "")
    land(repo, "--undo")
    assert ((repo / "lib/new.txt").exists(), git(repo, "status", "--porcelain")) == (False, "")


def test_what_a_clean_filter_hides_in_the_target_s_checkout_is_saved(repo):
    git(repo, "config", "filter.strip.clean", "sed /^output/d")
    commit(repo, {".gitattributes": "*.nb filter=strip\n", "a.nb": "code\n"})
    workspace(repo, "one", {"a.nb": "other code\n"})
    write(repo, {"a.nb": "code\noutput of a long run\n"})
    git(repo, "add", "a.nb")
    land(repo, "one")
    saved = git(repo, "for-each-ref", "--format=%(refname)", "refs/pcc/saved/main")
    assert git(repo, "show", f"{saved}:a.nb") == "code\noutput of a long run"


@pytest.mark.parametrize(
    ("given", "subject"),
    [
        (["WIP: start", "feat: add login", "fixup! feat: add login"], "feat: add login"),
        (["wip", "checkpoint 2", "...", "Add login", "Fix typo"], "Add login"),
        (["chore: format", "fix(auth): expire tokens"], "fix(auth): expire tokens"),
        (["Wipe the cache", "Add login"], "Wipe the cache"),
        (["tmp", "ログインを追加"], "ログインを追加"),
        (["WIP one", "WIP two"], "WIP one"),
    ],
)
def test_a_squash_leads_with_the_subject_that_says_what_was_done(given, subject):
    messages = squash_message.combine([text.encode() for text in given]).decode().strip()
    assert messages.split("\n\n") == [subject, *(text for text in given if text != subject)]
