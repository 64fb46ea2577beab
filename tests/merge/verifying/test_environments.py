"""Tests run the candidate's code, whatever is active, editable or linked."""

import json
import os

import pytest

from support import world
from support.merging import land, statuses, workspace
from support.python_projects import BROKEN, FILES, INSTALL, activate, imported_from
from support.world import commit, git, write

GOOD_THEN_BROKEN = [("good", "landed"), ("broken", "tests_failed")]


@pytest.fixture
def repo(scratch, monkeypatch):
    monkeypatch.chdir(world.make_repo(scratch / "my repo", FILES))
    return scratch / "my repo"


def land_good_and_broken(repo, test, broken=BROKEN):
    workspace(repo, "good", {"notes.txt": ""})
    workspace(repo, "broken", broken)
    done = land(repo, "--test", test, "good", "broken", status=1)
    assert statuses(done) == GOOD_THEN_BROKEN, done
    assert "bad" in done[1]["output"]


@pytest.mark.parametrize(
    ("installer", "place", "flag"),
    [("pip", "my repo/.venv", "-e"), ("uv", "elsewhere", "-e"), ("uv", "my repo/.venv", "")],
)
def test_an_active_environment_that_has_the_main_checkout_s_code(
    repo, scratch, installer, place, flag
):
    activate(scratch / place)
    world.run("sh", "-c", f"{INSTALL[installer]} {flag} .")
    land_good_and_broken(repo, "shop; python -c 'import shop; shop.main()' | grep ok")
    [done] = land(repo, "--test", "shop | grep ok", "broken", status=1)
    assert done["status"] == "tests_failed"


def test_a_module_that_was_deleted_is_not_found_in_the_main_checkout(repo):
    commit(repo, {"src/helper.py": ""})
    site = activate(repo / ".venv")
    (site / "project.pth").write_text(f"{repo}/src\n")
    deleting = workspace(repo, "deleting")
    git(deleting, "rm", "src/helper.py")
    commit(deleting, {})
    [done] = land(repo, "--test", "python -c 'import shop, helper'", "deleting", status=1)
    assert "No module named 'helper'" in done["output"]

    [done] = land(
        repo, "--test", f"'{repo}/.venv/bin/python' -c 'import helper'", "deleting", status=1
    )
    assert done["status"] == "blocked"
    assert "name its programs without a path" in done["reason"]


@pytest.mark.parametrize("installer", INSTALL)
def test_set_up_that_installs_leaves_the_active_environment_alone(repo, installer):
    activate(repo / ".venv")
    world.run("sh", "-c", f"{INSTALL['uv']} -e .")
    os.environ["PCC_WORKTREE_POST_CREATE"] = f"{INSTALL[installer]} -e ."
    workspace(repo, "broken", BROKEN)
    assert imported_from() == repo
    [done] = land(repo, "--test", "shop | grep -x bad", "broken")
    assert done["reclaimed"]
    assert imported_from() == repo


def test_an_environment_that_only_has_tools_is_used_as_it_is(repo):
    activate(repo / ".venv")
    tool = f"#!/bin/sh\n'''exec' '{repo}/.venv/bin/python' \"$0\" \"$@\"\n' '''\n"
    write(repo, {".venv/bin/pytest": tool + "import pytest; raise SystemExit(pytest.main())\n"})
    (repo / ".venv/bin/pytest").chmod(0o755)
    check = (
        "import runpy\ndef test_it(capsys):\n    runpy.run_path('src/shop/__init__.py')['main']()\n"
    )
    commit(repo, {"test_it.py": check + "    assert capsys.readouterr().out == 'ok\\n'\n"})
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    land_good_and_broken(repo, "pytest -p no:cacheprovider")


def test_pythonpath_and_path_lead_to_the_candidate_and_tools_stay(repo):
    script = "#!/bin/sh\necho {}\n"
    write(repo, {"bin/greet": script.format("ok"), ".tools/lint": script.format("linted")})
    for path in ("bin/greet", ".tools/lint"):
        (repo / path).chmod(0o755)
    commit(repo, {".gitignore": ".tools\n__pycache__\n"})
    os.environ |= {
        "PYTHONPATH": f"{repo}/src",
        "PATH": f"{repo}/bin:{repo}/.tools:{os.environ['PATH']}",
    }
    workspace(repo, "one", BROKEN | {"bin/greet": script.format("changed")})
    test = "greet; lint; python -c 'import shop; shop.main()'; false"
    [done] = land(repo, "--test", test, "one", status=1)
    assert done["output"].split() == ["changed", "linted", "bad"]


def test_a_tool_that_is_installed_editable_runs_the_candidate(repo, scratch):
    path = os.environ["PATH"]
    activate(scratch / "tool")
    world.run("sh", "-c", f"{INSTALL['uv']} -e .")
    del os.environ["VIRTUAL_ENV"]
    os.environ["PATH"] = path
    (scratch / "bin").mkdir()
    (scratch / "bin/shop").symlink_to(scratch / "tool/bin/shop")
    land_good_and_broken(repo, "shop; shop | grep ok")


def test_npm_link(repo, scratch):
    world.needs("npm")
    package = {"name": "shop", "version": "1.0.0", "bin": {"shop": "cli.js"}}
    files = {
        "lib/package.json": json.dumps(package),
        "lib/index.js": "module.exports = 'ok'\n",
        "lib/cli.js": "#!/usr/bin/env node\nconsole.log(require('.'))\n",
        "package.json": "{}",
        ".gitignore": "node_modules\n",
    }
    commit(repo, files)
    git(repo, "config", "core.fileMode", "false")
    os.environ |= {"npm_config_prefix": str(scratch), "npm_config_offline": "true"}
    world.run("npm", "link", cwd=repo / "lib")
    workspace(repo, "broken", {"lib/index.js": "module.exports = 'bad'\n"})

    os.environ["PCC_WORKTREE_POST_CREATE"] = "npm link shop >/dev/null"
    test = "shop; node -p 'require(\"shop\")'; false"
    [done] = land(repo, "--test", test, "broken", status=1)
    assert done["output"].split()[-2:] == ["bad", "bad"]

    os.environ["PCC_WORKTREE_POST_CREATE"] = 'ln -s "$npm_config_prefix/lib/node_modules" .'
    [done] = land(repo, "--test", "true", "broken", status=1)
    assert done["status"] == "blocked"
    assert f"node_modules/shop leads to the code in {repo}" in done["reason"]


def test_what_set_up_copied_or_linked_does_not_land(repo):
    write(repo, {"local.json": "{}"})
    os.environ["PCC_WORKTREE_COPY_FILES"] = "local.json"
    os.environ["PCC_WORKTREE_POST_CREATE"] = (
        'ln -s "$PCC_MAIN_CHECKOUT/src" main; echo 1 >deps.lock'
    )
    workspace(repo, "one", {"notes.txt": ""})
    (repo / "local.json").unlink()
    [done] = land(repo, "one", status=1)
    assert "it commits local.json, main, which" in done["reason"]
    land(repo, "--accept", "one")
