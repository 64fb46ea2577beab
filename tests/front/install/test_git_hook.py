import os
import sys

import pytest

from support import world

THEIRS = 'echo ran >>"$HOME/theirs"'
FRAMEWORK = f"""\
repos:
- repo: local
  hooks:
  - {{id: theirs, name: theirs, language: system, entry: sh -c '{THEIRS}'}}
"""


def hook(repo, path, text, mode=0o755):
    world.write(repo, {path: text})
    (repo / path).chmod(mode)


def script(repo):
    hook(repo, ".git/hooks/pre-commit", f"#!/usr/bin/env bash\n{THEIRS}\nexit 0")


def python(repo):
    body = f"import os; os.system({THEIRS!r})"
    hook(repo, ".git/hooks/pre-commit", f"#!{sys.executable}\n{body}\n")


def husky(repo):
    world.write(repo, {".husky/pre-commit": THEIRS + "\n"})
    world.run(world.needs_npm("husky"))
    return lambda: world.run(world.needs_npm("husky"))


def framework(repo):
    world.commit(repo, {".pre-commit-config.yaml": FRAMEWORK})
    world.run(world.needs("pre-commit"), "install")
    return lambda: world.run("pre-commit", "install")


def hooks_of(repo):
    found = [*repo.glob(".git/hooks/*"), *repo.glob(".husky/pre*")]
    return {path.name: (path.read_bytes(), path.stat().st_mode) for path in found}


def commit(repo, name, **options):
    world.write(repo, {name: "new\n"})
    return world.run("sh", "-c", f"git add {name} && git commit -qm Add {name}", **options)


@pytest.fixture
def claimed(repo, agents):
    agents.start(repo, "me")
    other = agents.start(repo, "other")
    world.run("pcc-claim", "add", "--mode", "exclusive", "held.txt", cwd=other["path"])


@pytest.mark.parametrize("theirs", [script, python, husky, framework])
def test_the_check_lives_beside_another_hook(repo, scratch, claimed, theirs):
    install_theirs_again = theirs(repo)
    first = hooks_of(repo)
    world.run("parallel-cc", "install", "--git-hooks")
    if install_theirs_again:
        install_theirs_again()

    commit(repo, "free.txt")
    assert (scratch / "home/theirs").read_text() == "ran\n"
    assert "other" in commit(repo, "held.txt", status=1).stderr

    world.run("parallel-cc", "install", "--git-hooks", "--uninstall")
    assert hooks_of(repo) == first


def test_the_check_outlasts_a_later_pre_commit_install(repo, claimed):
    world.run("parallel-cc", "install", "--git-hooks")
    framework(repo)
    assert "other" in commit(repo, "held.txt", status=1).stderr
    world.run("parallel-cc", "install", "--uninstall")
    assert not (repo / ".git/hooks/pre-commit.legacy").exists()


def test_no_fault_of_ours_and_no_disabled_hook_stops_a_commit(repo, scratch, claimed):
    hook(repo, ".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n", 0o644)
    world.run("parallel-cc", "install", "--git-hooks")
    commit(repo, "free.txt")
    world.write(scratch, {"broken/click.py": "raise ImportError"})
    commit(repo, "held.txt", env={"PYTHONPATH": str(scratch / "broken")})
    world.write(os.environ["PCC_HOME"], {"state.db": "garbage" * 1000})
    commit(repo, "third.txt")
