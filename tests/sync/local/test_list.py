import os

import pytest

from pcc_common.vcs import repos
from pcc_common.work import template_files
from pcc_sync import names
from pcc_sync.local import secrets
from support import world
from sync.trees import fails, sync


def listed(*args):
    return {path for path, status in sync("list", *args)[0].items() if status == "listed"}


def left_out(*args):
    *files, _ = world.records("pcc-sync", "list", "--all", *args)
    return {file["path"]: file["reason"] for file in files if file["status"] != "listed"}


def test_git_decides_in_a_repository(repo):
    world.commit(repo, {"t.log": "", "gone": "", "dist/tracked": "", "was/folder": ""})
    world.write(repo, {".gitignore": "cfg/*\n!cfg/keep/\n*.log\n"})
    world.write(repo, {"cfg/keep/yes": "", "cfg/no": "", "u.log": "", "../private/folder": ""})
    os.unlink("gone")
    os.unlink("was/folder")
    os.rmdir("was")
    os.symlink("../private", "was")
    assert listed() == {".gitignore", "README.md", "cfg/keep/yes", "t.log", "dist/tracked", "was"}
    assert listed("cfg") == {"keep/yes"}


def test_a_push_takes_the_folder_that_dash_c_names_and_not_the_current_one(repo, scratch):
    world.make_repo(scratch / "other", {"other.py": ""})
    sync("push", ".", "../far", "-C", "../other")
    assert os.listdir("../far") == ["other.py"]


def test_submodules_and_nested_repositories_go_without_their_git(repo, scratch):
    library = world.make_repo(scratch / "library", {"lib.py": "", ".gitignore": "*.o\n"})
    world.git(repo, "submodule", "add", "-q", library, "vendor/lib")
    world.write(repo, {"vendor/lib/new.py": "", "vendor/lib/lib.o": ""})
    world.make_repo(repo / "nested", {"n.py": ""})
    inner = {f"vendor/lib/{name}" for name in ("lib.py", "new.py", ".gitignore")}
    assert listed() == {"README.md", ".gitmodules", "nested/n.py", *inner}


def test_a_folder_that_git_ignores_can_still_be_named(repo):
    world.write(repo, {".gitignore": "out\n", "out/site/index.html": ""})
    assert listed("out") == {"site/index.html"}
    assert listed("out/site") == {"index.html"}


def test_outside_a_repository_caches_stay_behind(scratch):
    caches = ["node_modules/a/b", "web/dist/x", "env/pyvenv.cfg", "coverage/x", ".DS_Store"]
    world.write("plain", dict.fromkeys(["app.py", "bin/build", *caches], ""))
    os.mkfifo("plain/pipe")
    assert listed("plain") == {"app.py", "bin/build"}
    folders = ["node_modules/", "web/dist/", "env/", "coverage/", ".DS_Store"]
    assert left_out("plain") == {"pipe": "special", **dict.fromkeys(folders, "cache")}
    assert listed("plain", "--include", "dist") == {"app.py", "bin/build", "web/dist/x"}


def test_what_is_left_out_is_named_with_its_reason_and_can_be_included(repo):
    world.commit(repo, {"test.pem": "", "data/big.csv": "", "data/keep.csv": "", "a.tmp": ""})
    world.write(repo, {".env": "", ".env.example": "", "local.cfg": "", "edited.cfg": ""})
    world.write(repo, {".pccignore": "*.csv\n", "data/.pccignore": "!keep.csv\n"})
    world.write(repo, {".git/info/exclude": "*.db\n", "dev.db": ""})
    template_files.record(repos.require(str(repo)), ["local.cfg", "edited.cfg"])
    world.write(repo, {"edited.cfg": "mine"})
    reasons = {".env": "secret", "data/big.csv": "pattern", "local.cfg": "template"}
    assert left_out() == reasons
    assert left_out("data") == {"big.csv": "pattern"}
    assert ".env" in world.run("pcc-sync", "list").stderr
    assert left_out("--include", "*", "--exclude", "*.tmp") == {"a.tmp": "pattern"}
    assert listed("--include", ".env", "--include", "*.db") - listed() == {".env", "dev.db"}
    said, totals = sync("push", ".", "../far")
    assert said == {".env": "withheld", "data/big.csv": "excluded", "local.cfg": "excluded"}
    assert (totals["withheld"], totals["excluded"]) == (1, 2)
    assert not any(os.path.exists(f"../far/{name}") for name in reasons)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_pccignore_saved_on_windows_is_understood(encoding):
    world.write("plain", {".pccignore": "é.txt\r\nlogs/\r\n".encode(encoding)})
    world.write("plain", {"é.txt": "", "logs/a": ""})
    assert listed("plain") == {".pccignore"}


def test_secrets_are_known_by_name():
    yes = [".env", "a/.env.local", "prod.env", "id_ed25519", "tls/A.KEY", ".aws/credentials"]
    no = [".env.example", "id_rsa.pub", "secrets.py", "src/key.ts", "id_rsa_parser.py", "env"]
    assert [name for name in yes + no if secrets.looks_secret(name)] == yes


def test_every_spelling_of_git_is_known():
    yes = [".git", "a/.GIT/x", ".git. /x", "GIT~1/x", ".g\u200cit/x", "a\\.git\\x", ".git::$X/y"]
    no = [".gitignore", ".github/x", "a.git/x", "git", ".git\n"]
    assert [name for name in yes + no if names.is_git(name)] == yes


def test_bad_input_gets_one_line(repo):
    assert "no folder or file" in fails("list", "nowhere", status=2)
    assert "never synced" in fails("list", ".git", status=2)
    assert "empty" in fails("push", "", "../far", status=2)
    assert "inside what is pushed" in fails("push", ".", "copy", status=2)
    assert "never synced" in fails("push", ".", "../far/.git", status=2)
    assert "--via" in fails("push", ".", "../far", "--via", "ssh 'host", status=2)
    assert "cannot run" in fails("push", ".", "../far", "--via", "no-such-program", status=2)
    assert "stdin and stdout" in fails("push", ".", "../far", "--via", "true")
    assert "no folder or file" in fails("pull", "nowhere", "../back", status=2)
    assert "not a size" in fails("pull", ".", "../back", "--max-size", "lots", status=2)
    assert not os.path.exists("../far") and not os.path.exists("../back")
