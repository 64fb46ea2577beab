"""Each built-in template, on a real project, with real packages, behind srt's allow-list."""

import os

import pytest

from support import boxes, world
from task import driving
from templates import index, projects


@pytest.fixture
def registry(scratch):
    with index.serving() as server, boxes.provider("srt", scratch):
        os.environ.update(server.variables)
        yield server


def checked_by(command, template, repo):
    """Run COMMAND as a task in a box that was restored from the cache. Returns what it printed."""
    boxes.create("--template", template)
    task, said = driving.run(f"({command}) > checked.txt 2>&1", "--template", template, status=None)
    assert "restored from the cache" in said
    printed = world.git(repo, "show", f"{task['commit']}:checked.txt")
    assert task["status"] == "succeeded", printed
    assert world.git(repo, "diff", "--name-only", "main", task["commit"]) == "checked.txt"
    return printed


@pytest.mark.heavy
def test_the_node_template_lints_and_tests_a_typescript_project(repo, registry):
    world.needs_npm("eslint")
    world.commit(repo, projects.NODE)
    faulty = "echo 'let unused: any' | eslint --stdin --stdin-filename src/bad.ts"
    command = f"npm run lint && prettier --check src && npm test && ! {{ {faulty}; }}"

    printed = checked_by(command, "node-20-typescript", repo)

    assert "adds prices" in printed
    assert "no-explicit-any" in printed


@pytest.mark.heavy
def test_the_python_template_lints_and_tests_a_fastapi_project(repo, registry, scratch):
    os.environ.update(projects.with_our_python(scratch))
    world.commit(repo, projects.PYTHON)
    faulty = "echo 'import os' | ruff check --stdin-filename bad.py"
    command = f"ruff check && pytest && uvicorn --version && ! {{ {faulty}; }}"

    printed = checked_by(command, "python-3.12-fastapi", repo)

    assert "1 passed" in printed
    assert "F401" in printed
