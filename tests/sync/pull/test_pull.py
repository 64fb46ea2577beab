import os
import shutil
import tarfile
from pathlib import Path

from support import world
from sync.trees import fails, sync, texts, tree


def test_a_file_goes_to_dest_and_a_folders_contents_go_straight_into_it(via):
    world.write("far", {"app/dist/index.html": "page", "app/dist/.git/config": ""})
    os.link("far/app/dist/index.html", "far/app/dist/twin.html")
    os.mkfifo("far/app/dist/pipe")
    os.symlink("app/dist/index.html", "far/latest")
    assert sync("pull", "far/app/dist", "out/dist", via=via)[0] == {"pipe": "excluded"}
    sync("pull", "far/app/dist/index.html", "out/new/renamed", via=via)
    sync("pull", "far/latest", "out", via=via)
    names = ["dist/index.html", "dist/twin.html", "new/renamed", "latest"]
    assert texts("out") == dict.fromkeys(names, "page")
    assert not os.path.exists("out/dist/.git")


def test_an_archive_has_the_folder_on_top_and_replaces_only_its_own_kind():
    world.write("far/dist", {"js/app.js": "code", ".git/config": "", "skip.map": ""})
    os.symlink("js/app.js", "far/dist/main")
    flags = ("pull", "far/dist", "out.tar.gz", "--archive", "--exclude", "*.map")
    sync(*flags)
    world.write("far/dist", {"js/app.js": "newer"})
    sync(*flags)
    with tarfile.open("out.tar.gz", "r:gz") as archive:
        assert archive.getnames() == ["dist", "dist/js", "dist/js/app.js", "dist/main"]
        assert archive.extractfile("dist/main").read() == b"newer"
    Path("out.tar.gz").write_text("mine")
    world.write("far/dist", {"js/app.js": "newest"})
    assert sync(*flags, status=1)[0]["out.tar.gz"] == "conflict"
    assert Path("out.tar.gz").read_text() == "mine"


def test_each_side_keeps_its_own_changes_and_a_conflict_keeps_both():
    world.write("near", dict.fromkeys(["ours", "theirs", "both", "alike", "lost"], "base"))
    sync("push", "near", "far")
    world.write("near", {"ours": "near", "both": "near", "alike": "same", "new": "near"})
    world.write("far", {"theirs": "far!", "both": "far!", "alike": "same", "new": "far!"})
    os.unlink("near/lost")
    before = tree("near")
    assert sync("pull", "far", "near", "--dry-run", status=1)[1]["conflicts"] == 2
    assert tree("near") == before

    *files, _ = world.records("pcc-sync", "pull", "far", "near", status=1)
    copies = {file["path"]: file["copy"] for file in files if file["status"] == "conflict"}
    assert copies.keys() == {"both", "new"}
    wanted = {"ours": "near", "theirs": "far!", "alike": "same", "lost": "base"}
    wanted |= dict.fromkeys(copies, "near") | dict.fromkeys(copies.values(), "far!")
    assert texts("near") == wanted

    said, totals = sync("pull", "far", "near", status=1)
    assert (said, totals["files"]) == ({"ours": "kept", "both": "conflict", "new": "conflict"}, 0)
    os.unlink(f"near/{copies['both']}")
    said, _ = sync("push", "near", "far")
    assert said == {"new": "replaced", copies["new"]: "excluded"}


def test_a_part_of_a_tree_shares_the_memory_of_the_whole():
    world.write("near", {"src/a": "1", "src/b": "1", "top": "1"})
    sync("push", "near", "far")
    world.write("far", {"src/a": "2", "src/b": "2", "top": "2"})
    sync("pull", "far/src/a", "near/src/a")
    sync("pull", "far/src", "near/src")
    world.write("far", {"src/a": "3"})
    assert sync("pull", "far", "near")[0] == {}
    assert texts("near") == {"src/a": "3", "src/b": "2", "top": "2"}


def test_delete_spares_what_changed_here_or_was_never_synced():
    world.write("near", {"dir/gone": "x", "edited": "x"})
    sync("push", "near", "far")
    shutil.rmtree("far")
    os.mkdir("far")
    world.write("near", {"edited": "work", "new": "work"})
    assert sync("pull", "far", "near")[0] == {}
    assert sync("pull", "far", "near", "--delete")[0] == {"dir/gone": "deleted", "edited": "kept"}
    assert sorted(os.listdir("near")) == ["edited", "new"]


def test_no_link_is_followed_whether_it_was_there_or_came_by_pull(repo, scratch):
    world.write(scratch, {"outside/file": "safe", "far/.GIT/config": "evil"})
    os.symlink("../outside", "out")
    os.symlink("../outside/file", "file")
    os.symlink(".git/hooks", "../far/hooks")
    world.write("../far", {"out/file": "evil", "file": "evil"})
    said, _ = sync("pull", "../far", ".", status=1)
    assert said == {".GIT/": "refused", "file": "conflict", "out/file": "conflict"}

    os.unlink("../far/hooks")
    world.write("../far", {"hooks/pre-commit": "evil"})
    assert "earlier pull" in fails("pull", "../far/hooks", "hooks", status=2)
    assert ".git" in fails("pull", "../far/hooks", ".git/hooks", status=2)
    sync("pull", "../far", ".", status=1)
    assert not os.path.islink("hooks") and os.path.exists("hooks/pre-commit")
    assert not os.path.exists(".git/hooks/pre-commit")
    assert texts(scratch / "outside") == {"file": "safe"}


def test_a_git_folder_by_another_name_is_not_written(scratch):
    os.mkdir("near")
    world.git("near", "init", "-q", "--separate-git-dir", "store")
    world.write("far", {"store/hooks/pre-commit": "evil"})
    assert sync("pull", "far", "near", status=1)[0] == {"store/": "refused"}
    assert not os.path.exists("near/store/hooks/pre-commit")


def test_limits_are_stated_before_anything_is_written():
    world.write("far", {str(n): "x" * 1000 for n in range(5)})
    assert "--max-files" in fails("pull", "far", "near", "--max-files", "4")
    assert "--max-size" in fails("pull", "far", "near", "--max-size", "4K")
    assert not os.path.exists("near")
    assert sync("pull", "far", "near", "--max-files", "5", "--max-size", "5000")[1]["files"] == 5
