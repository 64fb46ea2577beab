"""Work that an agent leaves elsewhere than on its branch."""

import os
from pathlib import Path

import pytest

from support import world
from task import driving

pytestmark = pytest.mark.usefixtures("boxes")


def test_stashes_worktrees_a_tracked_cache_and_ignored_files_come_home(scratch):
    vendored = "test [1]/node_modules"
    files = {"a": "a\n", ".gitignore": "*.db\n__pycache__\n", f"{vendored}/old.js": "old\n"}
    repo = world.make_repo(scratch / "repo", files)
    agent = f"""
        echo first > a; git stash -q; echo second > a; git stash -q
        git worktree add -qb clean ../clean; git worktree add -qb aside ../aside
        echo third > ../aside/a
        mkdir node_modules __pycache__
        touch '{vendored}/new.js' node_modules/junk.js __pycache__/x.pyc café.db
        echo Finished; echo '{{"total_cost_usd": 0.01}}'
    """
    task, said = driving.run(agent, cwd=repo)

    assert world.git(repo, "diff", "--name-only", "main", task["commit"]) == f"{vendored}/new.js"
    saved = world.git(repo, "for-each-ref", "--format=%(refname)", "refs/pcc/saved").split()
    versions = sorted(world.git(repo, "show", f"{ref}:a") for ref in saved)
    assert versions == ["first", "second", "third"]
    assert os.listdir(task["ignored_path"]) == ["café.db"]
    assert f"kept apart in {task['ignored_path']}: café.db.\n" in said
    assert task["summary"] == "Finished"


def test_a_secret_costs_no_work_on_other_branches_and_colours_do_not_hide_it(repo):
    os.environ["TOKEN"] = "marker-0123456789"
    agent = r"""
        git checkout -qb side; echo side > side.txt; git add -A; git commit -qm Side
        git checkout -q -
        echo stashed > stashed.txt; git stash -qu
        echo "$TOKEN" > leak.txt
        printf '\033[31mmarker\033[m%s\n' "${TOKEN#marker}"
    """
    task, _ = driving.run(agent, "--secret", "TOKEN", status=1)

    kept = {file.name: file.read_text() for file in Path(task["path"]).glob("other-work-*/*")}
    assert kept == {"side.txt": "side\n", "stashed.txt": "stashed\n"}
    assert (task["commit"], task["summary"]) == (None, "***")
