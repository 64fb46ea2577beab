import json
import os

from support import killing, world
from support.merging import (
    greeting,
    notices,
    parting,
    pcc_merge,
    set_fields,
    state,
    subjects,
    with_function,
    workspace,
)
from support.world import commit, git, write


def with_work_in_every_state(repo):
    path = workspace(repo, "one", {"one.txt": "one\n"})
    write(path, {"app.py": parting("staged"), "staged.txt": "staged\n"})
    git(path, "add", "-A")
    write(path, {"app.py": parting("unstaged"), "café b.txt": "untracked\n", "local.db": "ignored"})
    (path / "gone.txt").unlink()
    (repo / "old.txt").unlink()
    commit(repo, {"app.py": greeting("main"), "old.txt/inner": "now a folder\n"}, "main 1")
    return path


def test_staged_unstaged_untracked_and_ignored_work_stay_as_they_are(repo):
    path = with_work_in_every_state(repo)
    write(path, {"planned.txt": "later\n"})
    git(path, "add", "-N", "planned.txt")
    before = state(path)
    assert pcc_merge(path, "rebase", "--dry-run")[0]["status"] == "rebased"
    assert state(path) == before

    [done] = pcc_merge(repo, "rebase", "one")

    assert (done["status"], done["previous"]) == ("rebased", before[1])
    assert subjects(path) == ["main 1", "one 1"]
    assert state(path)[3] == before[3]
    assert git(path, "show", ":app.py") + "\n" == parting("staged", greeting("main"))
    assert (path / "app.py").read_text() == parting("unstaged", greeting("main"))
    assert (path / "local.db").read_text() == "ignored"
    assert git(path, "show", f"{done['saved']}:café b.txt") == "untracked"
    assert pcc_merge(path, "rebase")[0]["status"] == "up_to_date"


def test_a_rebase_that_cannot_finish_changes_nothing(repo):
    path = workspace(repo, "one", {"one.txt": "one\n"})
    write(path, {"app.py": greeting("mine"), "local.db": "precious"})
    write(repo, {"local.db": "tracked"})
    git(repo, "add", "-f", "local.db")
    commit(repo, {"app.py": greeting("main")})
    before = state(path)
    [done] = pcc_merge(path, "rebase", "--resolve", status=1)
    assert (done["status"], done["conflicts"]) == ("conflict", ["app.py"])
    assert state(path) == before

    git(path, "checkout", "app.py")
    before = state(path)
    [done] = pcc_merge(path, "rebase", status=1)
    assert done["status"] == "blocked"
    assert "overwrite local.db" in done["reason"]
    assert state(path) == before

    (path / "local.db").unlink()
    git(path, "update-index", "--assume-unchanged", "app.py")
    write(path, {"app.py": parting("hidden from git")})
    before = state(path)
    assert "app.py" in pcc_merge(path, "rebase", status=1)[0]["reason"]
    assert state(path) == before


def test_the_resolver_acts_only_when_asked_and_authors_are_kept(repo):
    path = workspace(repo, "one")
    write(path, {"app.py": with_function("one", "re")})
    who = ("--author", "Zoë Ex <zoe@example.com>", "--date", "2001-02-03T04:05:06+09:00")
    git(path, "commit", "-qam", "Subject\n\n# Body", *who)
    git(path, "commit", "-qm", "Empty", "--allow-empty")
    commit(repo, {"app.py": with_function("main", "sys")})
    log = ("log", "-2", "--format=%an %ae %aI %B")
    written = git(path, *log)
    assert "--resolve" in pcc_merge(path, "rebase", status=1)[0]["reason"]
    assert pcc_merge(path, "rebase", "--resolve")[0]["resolved"] == ["app.py"]
    assert git(path, *log) == written
    text = (path / "app.py").read_text()
    assert all(part in text for part in ("import re\n", "import sys\n", "def one", "def main"))


def test_only_its_own_session_rebases_a_live_checkout(repo, agents):
    git(repo, "switch", "-qc", "topic")
    boss = agents.start(repo, "boss")
    live = agents.start(repo, "live", "--base", "main")
    git(repo, "switch", "-q", "main")
    commit(repo, {"main.txt": "main\n"}, "main 1")
    git(repo, "switch", "-q", "topic")
    as_boss = {"PARALLEL_CC_SESSION_ID": boss["id"]}
    assert "is live in it" in pcc_merge(live["path"], "rebase", status=1, env=as_boss)[0]["reason"]
    assert subjects(live["path"]) == []
    for checkout in (live["path"], repo):
        pcc_merge(checkout, "rebase")
        assert subjects(checkout) == ["main 1"]


def test_what_was_resolved_by_hand_in_a_merge_commit_survives(repo):
    path = workspace(repo, "one", {"app.py": greeting("one")})
    commit(repo, {"app.py": greeting("main")})
    world.run("git", "merge", "main", cwd=path, status=1)
    commit(path, {"app.py": greeting("both"), "extra.txt": "only in the merge\n"})
    commit(repo, {"later.txt": "later\n"})
    pcc_merge(path, "rebase")
    assert (path / "app.py").read_text() == greeting("both")
    assert {"extra.txt", "later.txt"} <= set(os.listdir(path))
    git(path, "merge-base", "--is-ancestor", "main", "HEAD")


def test_commits_that_were_squashed_into_the_target_are_dropped(repo):
    path = workspace(repo, "one", {"app.py": greeting("1")}, {"app.py": greeting("2")})
    commit(repo, {"app.py": greeting("2")}, "squashed")
    commit(path, {"app.py": greeting("3")}, "after")
    pcc_merge(path, "rebase")
    assert subjects(path) == ["squashed", "after"]


def test_a_merge_rebases_parked_and_stacked_workspaces_and_tells_live_ones(repo, agents, scratch):
    low = workspace(repo, "low", {"app.py": greeting("1")}, {"app.py": greeting("2")})
    on_low = ("--base", "low", "--target", "low")
    middle = workspace(repo, "middle", {"app.py": parting("m", greeting("2"))}, flags=on_low)
    top = workspace(repo, "top", {"top.txt": "top\n"}, flags=("--base", "middle"))
    held = workspace(repo, "held")
    set_fields(repo, "held", hold="its task is running")
    live = agents.start(repo, "live", "--worktree")
    # Settled by hand, so that only the record can tell.
    squashed = commit(repo, {"app.py": greeting("2, edited")}, "squashed")
    merge = {"type": "merged", "repo": str(repo), "branch": "low", "target": "main", "name": None}
    merge |= {"source_commit": git(low, "rev-parse", "HEAD"), "target_commit": squashed}

    done = pcc_merge(scratch, "rebase", "-", stdin=json.dumps(merge))

    statuses = {record["name"]: record["status"] for record in done}
    assert statuses == {"middle": "rebased", "top": "rebased", "live": "told"}
    assert subjects(top) == ["squashed", "middle 1", "top 1"]
    assert git(top, "rev-parse", "HEAD^") == git(middle, "rev-parse", "HEAD")
    assert subjects(live["path"]) == subjects(held) == []
    pcc_merge(scratch, "rebase", "-", stdin=json.dumps(merge))
    assert len(notices(repo, "rebase_due")) == 1
    landings = pcc_merge(repo, "land", "--no-test", "top", "middle", "top", status=1)
    assert [record["status"] for record in landings] == ["blocked", "landed", "landed"]
    assert subjects(repo) == ["squashed", "middle 1", "top 1"]


def test_several_merges_of_one_poll_spare_the_merged_and_report_a_conflict_once(repo):
    workspace(repo, "clash", {"one.txt": "another"})
    tips = {}
    for name in ("one", "two"):
        path = workspace(repo, name, {f"{name}.txt": name})
        tips[path] = git(path, "rev-parse", "HEAD")
        commit(repo, {f"{name}.txt": name}, f"{name}, squashed")
    merges = world.run("pcc-merge-watch", "poll", cwd=repo).stdout
    [done] = pcc_merge(repo, "rebase", "-", stdin=merges, status=1)
    assert (done["name"], done["status"]) == ("clash", "conflict")
    assert {path: git(path, "rev-parse", "HEAD") for path in tips} == tips


def test_a_long_lived_branch_stays_a_target_when_it_is_merged(repo):
    git(repo, "switch", "-qc", "develop")
    tip = commit(repo, {"develop.txt": ""})
    workspace(repo, "one", {"one.txt": ""})
    git(repo, "switch", "-q", "main")
    git(repo, "merge", "-q", "--no-ff", "develop")
    merge = {"type": "merged", "branch": "develop", "target": "main", "how": "merge"}
    merge |= {"source_commit": tip, "target_commit": git(repo, "rev-parse", "main")}
    assert pcc_merge(repo, "rebase", "-", stdin=json.dumps(merge)) == []
    assert pcc_merge(repo, "land", "--no-test", "one")[0]["target"] == "develop"


def test_a_submodule_follows_the_target(repo, scratch):
    library = world.make_repo(scratch / "library")
    git(repo, "submodule", "add", library, "library")
    commit(repo, {})
    path = workspace(repo, "one", {"one.txt": ""})
    newer = commit(library, {"newer.txt": ""})
    git(repo / "library", "pull", "-q")
    commit(repo, {})
    pcc_merge(path, "rebase")
    assert git(path / "library", "rev-parse", "HEAD") == newer
    assert git(path, "status", "--porcelain") == ""


WRITES = '" "*" update-index -z "* | " "*" read-tree "* | *" update-ref -m "*'


def test_after_kill_9_at_any_step_the_next_rebase_ends_in_the_same_place(repo, scratch):
    path = with_work_in_every_state(repo)
    files, _, _, status = state(path)
    del files["old.txt"]
    files |= {"app.py": parting("unstaged", greeting("main")).encode()}
    files |= {"old.txt/inner": b"now a folder\n"}
    for step in killing.at_each_step(scratch, ["pcc-merge", "rebase"], cwd=path, calls=WRITES):
        pcc_merge(path, "rebase")
        assert state(path)[::3] == (files, status), step
        assert git(path, "show", ":app.py") + "\n" == parting("staged", greeting("main"))
        assert subjects(path) == ["main 1", "one 1"]


def test_a_roll_back_keeps_edits_made_after_the_kill(repo, scratch):
    path = workspace(repo, "one", {"one.txt": "one\n"})
    commit(repo, {"app.py": greeting("main"), "old.txt": "new\n", "added.txt": "added\n"})
    steps = killing.at_each_step(scratch, ["pcc-merge", "rebase"], cwd=path, calls=WRITES)
    assert (next(steps), next(steps)) == (1, 2)
    assert (path / "added.txt").exists()
    write(path, {"old.txt": "edited since\n", "app.py": ""})
    pcc_merge(repo, "rebase", "--all", status=1)
    assert git(path, "status", "--porcelain") == " M old.txt"
    assert (path / "old.txt").read_text() == "edited since\n"
