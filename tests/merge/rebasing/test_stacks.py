"""A workspace that was started from another's branch follows that one."""

import pytest

from support import world
from support.merging import greeting, land, parting, pcc_merge, subjects, workspace
from support.world import commit, git, write

ON_LOW = {"main": ("--base", "low"), "low": ("--base", "low", "--target", "low")}


def stack(repo, target):
    low = workspace(repo, "low", {"app.py": greeting("1")}, {"app.py": greeting("2")})
    high = workspace(repo, "high", {"app.py": parting("high", greeting("2"))}, flags=ON_LOW[target])
    return low, high


def amend(low, word):
    write(low, {"app.py": greeting(word)})
    git(low, "commit", "-qa", "--amend", "-m", word)


@pytest.mark.parametrize("target", ON_LOW)
def test_it_follows_a_parent_that_is_amended_rebased_renamed_and_squashed(repo, target):
    low, high = stack(repo, target)
    amend(low, "amended")
    pcc_merge(high, "rebase")
    assert subjects(high) == ["low 1", "amended", "high 1"]

    commit(repo, {"main.txt": ""}, "main 1")
    git(low, "rebase", "-q", "main")
    git(low, "branch", "-m", "lower")
    pcc_merge(high, "rebase")
    assert git(high, "rev-parse", "HEAD^") == git(low, "rev-parse", "HEAD")
    assert pcc_merge(high, "rebase")[0]["status"] == "up_to_date"

    amend(low, "again")
    land(repo, "low", "--squash")
    assert land(repo, "high")[0]["target"] == "main"
    assert subjects(repo)[::2] == ["main 1", "high 1"]
    assert (repo / "app.py").read_text() == parting("high", greeting("again"))


def test_it_reaches_the_target_before_its_parent_does_and_then_stays(repo):
    low, high = stack(repo, "main")
    commit(repo, {"main.txt": ""}, "main 1")
    pcc_merge(high, "rebase")
    assert pcc_merge(high, "rebase")[0]["status"] == "up_to_date"
    amend(low, "amended")
    pcc_merge(high, "rebase")
    assert subjects(high) == ["main 1", "low 1", "amended", "high 1"]
    assert "carry along 2 commits" in land(repo, "high", status=1)[0]["reason"]


@pytest.mark.parametrize("target", ON_LOW)
def test_a_discarded_parent_s_commits_never_land(repo, target):
    _, high = stack(repo, target)
    world.run("pcc-session", "discard", "low", cwd=repo)
    assert land(repo, "high", status=1)[0]["status"] == "blocked"
    assert "low, which was discarded" in world.run("pcc-merge", "rebase", cwd=high).stderr
    land(repo, "high")
    assert (repo / "app.py").read_text() == parting("high")


def test_it_follows_a_plain_branch_that_was_amended(repo):
    git(repo, "switch", "-qc", "feature")
    commit(repo, {"app.py": greeting("1")})
    workspace(repo, "high", {"high.txt": ""})
    amend(repo, "amended")
    land(repo, "high")
    assert subjects(repo) == ["amended", "high 1"]


def test_a_conflict_s_advice_names_the_remote_s_branch_and_leaves_the_parent_out(repo):
    low, high = stack(repo, "main")
    amend(low, "amended")
    old = git(high, "rev-parse", "HEAD^")
    land(repo, "low")
    git(repo, "update-ref", "refs/remotes/origin/main", commit(repo, {"app.py": parting("main")}))
    git(repo, "reset", "-q", "--hard", "HEAD^")
    [done] = pcc_merge(high, "rebase", status=1)
    assert f"`git rebase --onto origin/main {old[:10]}`" in done["reason"]
