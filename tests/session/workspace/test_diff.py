from support import world


def test_diff_shows_edits_that_git_was_told_to_overlook(repo):
    world.commit(repo, {"assumed": "old\n", "skipped": "old\n", "sparse": "old\n"})
    path = world.records("pcc-session", "create", "w")[0]["path"]
    world.git(path, "update-index", "--assume-unchanged", "assumed")
    world.git(path, "update-index", "--skip-worktree", "skipped", "sparse")
    world.run("rm", "sparse", cwd=path)
    world.write(path, {"assumed": "new\n", "skipped": "new\n", "plain": "new\n"})
    marks = world.git(path, "ls-files", "-v")

    patches = {r["path"]: r["patch"] for r in world.records("pcc-session", "diff", "w")}

    assert list(patches) == ["assumed", "plain", "skipped"]
    assert all(patch.endswith("\n+new") for patch in patches.values())
    assert world.git(path, "ls-files", "-v") == marks
