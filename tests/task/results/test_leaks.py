"""A secret that a task left in its workspace reaches git by no command of pcc's."""

import os
import subprocess
from pathlib import Path

import pytest

from pcc_common.errors import Refused
from pcc_common.vcs import repos
from pcc_common.work import leaks
from support import world
from task import driving

MARKER = f"marker-{os.urandom(12).hex()}"


def is_in_git(repo):
    objects = ("git", "-C", repo, "cat-file", "--batch-all-objects", "--batch")
    return MARKER.encode() in subprocess.run(objects, capture_output=True, check=True).stdout


def test_it_is_neither_diffed_rebased_landed_nor_saved_and_no_work_is_lost(boxes, repo):
    agent = 'echo fine > fine.txt; echo "token = $TOKEN" | tee config.txt >> README.md'
    task, _ = driving.run(agent, "--secret", "TOKEN", prompt="x", env={"TOKEN": MARKER}, status=1)
    top = Path(task["path"])
    world.commit(repo, {"other.txt": "other\n"})
    land = ("pcc-merge", "land", "x", "--accept", "--commit", "Work", "--test", "true")

    assert [file["path"] for file in world.records("pcc-session", "diff", "x")] == ["fine.txt"]
    assert (
        "secret in README.md, config.txt" in world.run("pcc-merge", "rebase", "x", status=1).stdout
    )
    world.run("pcc-session", "discard", "x")
    world.run("pcc-session", "restore", "x")
    assert (top / "README.md").read_text() == f"hello\ntoken = {MARKER}\n"
    assert (top / "config.txt").read_text() == f"token = {MARKER}\n"
    (top / "config.txt").rename(top / "moved.txt")
    world.write(top, {"README.md": "hello\ntoken = $TOKEN\n"})
    assert "secret in moved.txt." in world.run(*land, status=1).stdout
    world.write(top, {"moved.txt": "token =\n"})
    world.run(*land)

    assert world.git(repo, "show", "main:fine.txt", "main:moved.txt") == "fine\ntoken ="
    assert not is_in_git(repo)


def test_it_is_found_in_a_name_a_link_and_across_two_pieces_of_a_file(repo, monkeypatch):
    monkeypatch.setattr(leaks, "_PIECE", 40)
    checkout = repos.require(str(repo))
    leaks.record(checkout, [MARKER.encode()])
    alike = MARKER[:10] + "_" + MARKER[11:]
    world.write(repo, {f"a-{MARKER}": "", "cut": "x" * 30 + MARKER, "alike": alike})
    (repo / "link").symlink_to(MARKER)

    assert leaks.among(checkout, [*os.listdir(repo), "gone"]) == {f"a-{MARKER}", "cut", "link"}
    with pytest.raises(Refused, match=r"secret in a file's name, cut, link\."):
        leaks.require_none(checkout, os.listdir(repo))
    assert MARKER not in (repo / ".git/info/pcc-leaks.json").read_text()
