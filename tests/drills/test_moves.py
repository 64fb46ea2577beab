"""A repository that is moved or deleted, and a worktree that is removed by hand."""

import os
import shutil

import pytest

from drills import drilling
from drills.drilling import fails_in_one_line, field, pcc
from pcc_common.caller import Caller
from pcc_front.checks import work
from support import world


@pytest.mark.parametrize("with_workspace", [False, True])
def test_claims_subscriptions_tasks_and_trust_follow_a_move(repo, scratch, agents, with_workspace):
    world.write(repo, {".parallel-cc.json": "{}"})
    pcc("parallel-cc", "trust")
    agents.start(repo, "ann")
    world.git(repo, "branch", "feature")
    pcc("pcc-claim", "add", "--mode", "exclusive", "README.md")
    pcc("pcc-merge-watch", "subscribe", "feature")
    drilling.a_task(repo)
    if with_workspace:
        drilling.workspace_with_work()
        (scratch / "repo-worktrees").rename(scratch / "shop-worktrees")
    shutil.copytree(repo, scratch / "copy")
    assert field("path", "pcc-claim", "list", "-C", scratch / "copy") == []
    repo.rename(shop := scratch / "shop")
    os.chdir(shop)

    first = pcc("pcc-claim", "list", "--field", "holder")
    assert first.stdout == "ann\n"
    assert (
        first.stderr
        == f"pcc-claim: the repository was moved from {repo}, and pcc has followed it.\n"
    )
    if with_workspace:
        drilling.has_its_work(scratch / "shop-worktrees/auth")
        paths = field("path", "pcc-session", "workspaces", "--quick")
        assert paths == [f"{scratch}/shop-worktrees/auth"]
    assert field("branch", "pcc-merge-watch", "subscriptions") == ["feature"]
    assert field("repo", "pcc-task", "list") == [str(shop)]
    assert field("path", "pcc-session", "list") == [str(shop)]
    assert Caller().config.is_trusted
    assert not Caller(str(scratch / "copy")).config.is_trusted
    stranger = world.make_repo(repo, {".parallel-cc.json": "{}"})
    assert not Caller(str(stranger)).config.is_trusted


def test_a_repository_that_an_earlier_release_knew_is_followed_by_its_worktrees(repo, scratch):
    path = drilling.workspace_with_work()
    drilling.a_task(repo)
    (repo / ".git/pcc-place").unlink()
    repo.rename(scratch / "shop")
    os.chdir(scratch / "shop")
    assert field("name", "pcc-session", "workspaces", "--quick") == ["auth"]
    assert field("name", "pcc-task", "list") == ["job"]
    drilling.has_its_work(path)


def test_a_deleted_repository_leaves_its_workspaces_files_and_agents_can_start_there(repo):
    os.chdir(path := drilling.workspace_with_work())
    shutil.rmtree(repo)
    for argv in (("pcc-claim", "list"), ("pcc-merge", "radar"), ("pcc-session", "cleanup")):
        fails_in_one_line(argv, f"a worktree of {repo}, which is gone", "untouched", status=2)
    drilling.hooks_let_the_agent_pass()
    assert pcc("pcc-session", "run", "--", "cat", "loose").stdout == "loose"
    [check] = work.left_behind(Caller())
    assert check.detail == f"{repo} is gone, and left {path}"


def test_fix_makes_a_deleted_worktree_anew_and_follows_a_renamed_one(repo):
    deleted, renamed = map(drilling.workspace_with_work, ("auth", "search"))
    shutil.rmtree(deleted)
    renamed = renamed.rename(renamed.with_name("finder"))
    assert "pcc doctor" in pcc("pcc-merge", "rebase", "auth", status=1).stdout
    [check] = work.of_this_repository(Caller())
    assert check.detail == f"the folder of auth, {deleted}, is gone"
    check.fix()
    assert world.git(deleted, "show", "HEAD:auth.py", ":staged") == "committedstaged"
    assert field("path", "pcc-session", "workspaces", "--quick") == [str(deleted), str(renamed)]
    drilling.has_its_work(renamed, "search")


def test_restore_says_how_much_git_still_has_of_a_deleted_worktree(repo):
    folder, entry, _ = paths = [*map(drilling.workspace_with_work, ("folder", "entry", "branch"))]
    shutil.rmtree(folder)
    for path in paths[1:]:
        world.git(repo, "worktree", "remove", "--force", path)
    world.git(repo, "branch", "-D", "branch")
    said = [pcc("pcc-session", "restore", path.name).stderr for path in paths]
    assert "its commits and what was staged" in said[0]
    assert "nothing that was uncommitted" in said[1] and (entry / "entry.py").exists()
    assert "starts empty" in said[2] and "git fsck --lost-found" in said[2]
