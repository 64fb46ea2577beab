from support import world
from support.merging import workspace
from support.world import commit, git, write


def test_a_repository_inside_a_cache_is_kept_if_it_holds_work(repo, scratch):
    commit(repo, {".gitignore": "node_modules\n.venv\n"})
    upstream, path = world.make_repo(scratch / "upstream"), workspace(repo, "one")
    unpushed, edited = "node_modules/@scope/patched", ".venv/lib/python3/site-packages/edited"
    for folder in (unpushed, edited, "node_modules/untouched"):
        git(path, "clone", "-q", upstream, folder)
    tip = commit(path / unpushed, {"fix.js": ""})
    write(path, {f"{edited}/README.md": "mine\n", ".venv/pyvenv.cfg": "", "node_modules/a/b": ""})

    world.run("pcc-session", "discard", "one")
    world.run("pcc-session", "restore", "one")
    assert git(path / unpushed, "rev-parse", "HEAD") == tip
    assert (path / edited / "README.md").read_text() == "mine\n"
    assert [entry.name for entry in (path / "node_modules").iterdir()] == ["@scope"]
