import random

import pytest

from pcc_common.vcs import repos
from pcc_common.work import merged
from pcc_merge_watch import prefilter
from support.world import commit, git, run


@pytest.mark.parametrize("seed", range(2))
def test_the_sieve_holds_back_no_branch_that_has_just_merged(repo, seed):
    """Branches are worked on, caught up and landed at random, and each tip is asked about."""
    chance, here = random.Random(seed), repos.require(".").repo
    names, waiting, found = ["a", "b", "c"], set(), 0
    for name in names:
        git(repo, "branch", name)
    for turn in range(10):
        name, after = chance.choice(names), git(repo, "rev-parse", "main")
        git(repo, "switch", "-q", name)
        if chance.random() < 0.4:
            git(repo, "merge", "-q", "--no-edit", "-X", "theirs", "main")
        waiting.add(commit(repo, {f"{name}{chance.randrange(2)}": str(turn)}))
        git(repo, "switch", "-q", "main")
        ways = [("merge", "--no-edit"), ("merge", "--squash"), ("cherry-pick",), ("log",)]
        if run("git", *chance.choice(ways), name, status=None).returncode:
            git(repo, "reset", "-q", "--hard")
        target = commit(repo, {})
        landed = {tip for tip in waiting if merged.find(here, tip, target)}
        assert landed <= prefilter.possibly_merged(here, waiting, target, after)
        waiting, found = waiting - landed, found + len(landed)
    assert found


def test_the_sieve_holds_back_what_the_new_commits_cannot_have_completed(scene, repo):
    fresh = git(repo, "rev-parse", "main")
    half, whole = scene.branch("half", {"a": "1", "b": "1"}), scene.branch("whole", {"a": "2"})
    target = commit(repo, {"a": "2"})
    here = repos.require(".").repo
    assert prefilter.possibly_merged(here, {fresh, half, whole}, target, fresh) == {whole}
    assert prefilter.possibly_merged(here, {whole}, commit(repo, {"c": "1"}), target) == set()
