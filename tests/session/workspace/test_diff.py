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


def test_a_moved_file_is_one_record_only_with_renames(repo):
    lines = "".join(f"line {n}\n" for n in range(20))
    world.commit(repo, {"old\tname": lines})
    (made,) = world.records("pcc-session", "create", "w")
    world.git(made["path"], "mv", "old\tname", "new name")
    world.write(made["path"], {"new name": lines + "more\n", "z.bin": b"\0"})
    plain = world.records("pcc-session", "diff", "w")
    assert [file["status"] for file in plain] == ["added", "deleted", "added"]
    moved, binary = world.records("pcc-session", "diff", "w", "--renames")
    assert (moved["status"], moved["old_path"], moved["added"]) == ("renamed", "old\tname", 1)
    assert world.git(repo, "cat-file", "blob", moved["new_blob"]).endswith("more")
    assert (binary["path"], binary["added"], binary["old_blob"]) == ("z.bin", None, None)
