"""Nothing that set-up made ties a workspace to another checkout, or breaks one when it goes."""

import os
from pathlib import Path

import pytest

from support import world
from support.python_projects import FILES, INSTALL, activate, imported_from
from support.world import git, write


@pytest.fixture
def repo(scratch, monkeypatch):
    monkeypatch.chdir(world.make_repo(scratch / "repo", FILES))
    return scratch / "repo"


def create(name, **settings):
    done = world.run("pcc-session", "create", name, env=settings)
    return Path(world.checked_records(done.stdout)[0]["path"]), done.stderr


def test_a_copied_virtualenv_imports_the_workspace(repo):
    activate(repo / ".venv")
    world.run("sh", "-c", f"{INSTALL['uv']} -e .")
    by_setting, _ = create("one", PCC_WORKTREE_COPY_FILES=".venv")
    by_hand, _ = create("two", PCC_WORKTREE_POST_CREATE='cp -R "$PCC_MAIN_CHECKOUT/.venv" .')
    for path in (by_setting, by_hand):
        write(path, {"src/shop/__init__.py": f"def main(): print({path.name!r})\n"})
        assert world.run(path / ".venv/bin/shop").stdout == f"{path.name}\n"
    assert imported_from() == repo


def test_what_set_up_points_at_a_workspace_is_pointed_back_at_once(repo):
    activate(repo / ".venv")
    set_up = f"""
        {INSTALL["uv"]} --python "$PCC_MAIN_CHECKOUT/.venv" -e .
        echo "exec $PWD/check" >"$(git rev-parse --git-path hooks)/pre-push"
        git config filter.strip.clean "$PWD/strip --quiet"
    """
    path, said = create("one", PCC_WORKTREE_POST_CREATE=set_up)
    assert f"led into {path}" in said
    assert imported_from() == repo
    assert (repo / ".git/hooks/pre-push").read_text() == f"exec {repo}/check\n"
    assert git(repo, "config", "filter.strip.clean") == f"{repo}/strip --quiet"


def test_an_agent_s_own_install_does_not_break_the_main_checkout_when_its_workspace_goes(repo):
    activate(repo / ".venv")
    path, _ = create("one")
    world.run("sh", "-c", f"{INSTALL['uv']} -e .", cwd=path)
    assert imported_from() == path
    [check] = [c for c in world.records("pcc", "doctor", status=None) if c["name"] == "environment"]
    assert check["state"] == "warning"
    assert str(path) in check["detail"]
    world.run("pcc-session", "discard", "one")
    assert imported_from() == repo


def test_a_link_to_the_main_checkout_and_a_copy_that_git_would_commit_are_named(repo):
    write(repo, {"node_modules/tool/index.js": "", "local.json": "{}"})
    link = 'ln -s "$PCC_MAIN_CHECKOUT/node_modules" .; echo 1 >made.lock'
    _, said = create("one", PCC_WORKTREE_POST_CREATE=link, PCC_WORKTREE_COPY_FILES="local.json")
    assert f"node_modules is a link into {repo}" in said
    assert "git does not ignore local.json, node_modules, which" in said


def test_an_agent_gets_an_environment_that_imports_its_workspace_or_is_told(repo, agents):
    activate(repo / ".venv")
    world.run("sh", "-c", f"{INSTALL['uv']} -e .")
    show = ("python", "-c", "import shop; print(shop.__file__)")
    said = world.run("pcc-session", "run", "--worktree", "--name", "one", "--", *show).stdout
    assert said == f"{repo}-worktrees/one/src/shop/__init__.py\n"

    from pcc_common.caller import Caller
    from pcc_session.inbox import briefing

    caller = Caller(str(repo))
    for name, is_told in (("in-main", False), ("in-workspace", True)):
        agents.start(repo, name)
        text = briefing.text(caller.db, caller.session_named(name))
        assert (f"{os.environ['VIRTUAL_ENV']} leads to the code in {repo}." in text) == is_told
    caller.db.close()
