"""Rewriting keeps the bytes on disk, and treats commits as the user's git config says."""

import pytest

from support import killing, world
from support.merging import land, pcc_merge, state, subjects, with_function, workspace
from support.world import commit, git, write

CELLS = "first\n" + "cell\n" * 6 + "last\n"
NOTEBOOK = 'my "notes".nb'


@pytest.fixture
def notebooks(repo):
    """A filter strips `out:` lines, and another encodes a secret so that it can be decoded."""
    git(repo, "config", "filter.strip.clean", "grep -v ^out:")
    for direction in ("clean", "smudge"):
        git(repo, "config", f"filter.cipher.{direction}", "tr a-z n-za-m")
    attributes = "*.nb filter=strip\nsecret filter=cipher\n"
    commit(repo, {".gitattributes": attributes, NOTEBOOK: CELLS, "secret": "plain\n"})
    return repo


def saved_notebooks(repo):
    refs = git(repo, "for-each-ref", "--format=%(refname)", "refs/pcc/saved").split()
    return [git(repo, "show", f"{ref}:{NOTEBOOK}") + "\n" for ref in refs]


@pytest.mark.parametrize("edit", ["staged", "only outputs", "with source"])
def test_a_rebase_saves_a_notebook_s_outputs(notebooks, edit):
    path = workspace(notebooks, "one", {"one.txt": ""})
    source = CELLS.replace("last", "mine") if edit == "with source" else CELLS
    write(path, {NOTEBOOK: source + "out: 42\n"})
    if edit == "staged":
        git(path, "add", "-A")
    commit(notebooks, {NOTEBOOK: CELLS.replace("first", "main")})
    done = world.run("pcc-merge", "rebase", cwd=path)
    saved = world.checked_records(done.stdout)[0]["saved"]
    assert saved_notebooks(notebooks) == [source + "out: 42\n"]
    assert f"git show '{saved}:{NOTEBOOK}'" in done.stderr
    assert (path / NOTEBOOK).read_text() == source.replace("first", "main")
    assert git(path, "show", f"{saved}:secret") == "cynva"


def test_landing_and_undoing_save_the_outputs_in_the_target_s_checkout(notebooks):
    workspace(notebooks, "one", {NOTEBOOK: CELLS.replace("first", "one")})
    for words in (["one"], ["--undo"]):
        text = (notebooks / NOTEBOOK).read_text() + f"out: {words}\n"
        write(notebooks, {NOTEBOOK: text})
        git(notebooks, "add", "-A")
        land(notebooks, *words)
        assert text in saved_notebooks(notebooks)
    assert (notebooks / NOTEBOOK).read_text() == CELLS


def test_a_restore_gives_the_outputs_back(notebooks):
    path = workspace(notebooks, "one")
    write(path, {NOTEBOOK: CELLS + "out: 42\n"})
    git(path, "add", "-A")
    before = state(path)
    for verb in ("discard", "restore"):
        world.run("pcc-session", verb, "one", cwd=notebooks)
    assert state(path)[0] == before[0]


def test_unsigned_commits_are_signed_even_if_the_target_has_not_moved(repo, scratch):
    workspace(repo, "task", {"1.txt": ""}, {"2.txt": ""})
    workspace(repo, "behind", {"3.txt": ""})
    key = scratch / "key"
    settings = {"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": key}
    for name, value in settings.items():
        git(repo, "config", name, value)
    assert "could not be signed" in land(repo, "task", status=1)[0]["reason"]

    world.run(world.needs("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key)
    write(scratch, {"signers": f"test@example.com {key.with_suffix('.pub').read_text()}"})
    git(repo, "config", "gpg.ssh.allowedSignersFile", scratch / "signers")
    land(repo, "task", "behind")
    signed = commit(workspace(repo, "signed"), {"4.txt": ""})
    assert land(repo, "signed")[0]["commit"] == signed
    assert git(repo, "log", "-4", "--format=%G?").split() == ["G"] * 4


def test_notes_hooks_branches_and_the_committer_are_as_after_git_rebase(repo, scratch):
    path = workspace(repo, "one", {"1.txt": ""}, {"2.txt": ""})
    git(path, "notes", "add", "-m", "reviewed")
    git(path, "branch", "part", "HEAD^")
    old = git(path, "rev-parse", "HEAD^", "HEAD").split()
    settings = {"notes.rewriteRef": "refs/notes/commits", "rebase.updateRefs": "true"}
    for name, value in (settings | {"committer.name": "Ko", "core.hooksPath": scratch}).items():
        git(repo, "config", name, value)
    hooks = {"pre-rebase": 'echo "not on $1"; exit 1', "post-rewrite": f"cat > {scratch}/$1.log"}
    for name, text in hooks.items():
        write(scratch, {name: text})
        (scratch / name).chmod(0o755)
    commit(repo, {"main.txt": ""}, "main 1")
    assert "not on main" in pcc_merge(path, "rebase", status=1)[0]["reason"]
    assert subjects(path) == ["one 1", "one 2"]

    (scratch / "pre-rebase").unlink()
    pcc_merge(path, "rebase")
    new = git(path, "rev-parse", "part", "HEAD").split()
    assert (scratch / "rebase.log").read_text().split() == [old[0], new[0], old[1], new[1]]
    assert git(path, "log", "-1", "--format=%cn %N").split() == ["Ko", "reviewed"]


def test_a_rebase_that_is_killed_loses_no_outputs_and_leaves_other_notebooks(notebooks, scratch):
    commit(notebooks, {"other.nb": CELLS})
    path = workspace(notebooks, "one", {"one.txt": ""})
    write(path, dict.fromkeys((NOTEBOOK, "other.nb"), CELLS + "out: 42\n"))
    commit(notebooks, {NOTEBOOK: CELLS.replace("first", "main")})
    writes = '" "*" read-tree "* | *" update-ref -m "*'
    for _ in killing.at_each_step(scratch, ["pcc-merge", "rebase"], cwd=path, calls=writes):
        pcc_merge(path, "rebase")
        assert (path / NOTEBOOK).read_text() == CELLS.replace("first", "main")
        assert (path / "other.nb").read_text() == CELLS + "out: 42\n"
        assert CELLS + "out: 42\n" in saved_notebooks(notebooks)


def test_undoing_a_suggestion_saves_outputs_that_were_staged(notebooks):
    commit(notebooks, {".gitattributes": "*.nb filter=strip\napp.py filter=strip\n"})
    path = workspace(notebooks, "one", {"app.py": with_function("one", "re")})
    commit(notebooks, {"app.py": with_function("main", "sys")})
    world.run("git", "merge", "main", cwd=path, status=1)
    pcc_merge(path, "suggest", "--apply")
    write(path, {"app.py": (path / "app.py").read_text() + "out: 42\n"})
    git(path, "add", "-A")
    said = world.run("pcc-merge", "suggest", "--undo", cwd=path).stderr
    assert git(path, "show", said.partition("git show ")[2].split()[0]).endswith("out: 42")


def test_a_restore_gives_back_the_outputs_in_a_submodule(repo, scratch):
    git(repo, "config", "--global", "filter.strip.clean", "grep -v ^out:")
    files = {".gitattributes": "*.nb filter=strip\n", NOTEBOOK: CELLS}
    git(repo, "submodule", "add", world.make_repo(scratch / "library", files), "library")
    commit(repo, {})
    library = workspace(repo, "one") / "library"
    write(library, {NOTEBOOK: CELLS + "out: 42\n"})
    git(library, "add", "-A")
    for verb in ("discard", "restore"):
        world.run("pcc-session", verb, "one", cwd=repo)
    assert (library / NOTEBOOK).read_text() == CELLS + "out: 42\n"
