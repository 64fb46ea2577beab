"""One scratch repository, and the model's own notes on it, which all its processes share."""

import json
import os
import subprocess
from contextlib import suppress
from glob import escape, glob
from pathlib import Path

from support import world

TRACKED = ("src/a.txt", "src/b.txt", "src/c.md", "docs/a.txt", "docs/d.md", "top.txt")
SECTIONS = 12
POISON = "broken"
"""A commit that has this file fails the tests."""


def git(directory, *args, stdin=b""):
    return subprocess.run(["git", "-C", directory, *args], input=stdin, capture_output=True)


class Stage:
    def __init__(self, top):
        self.top = top
        self.repo, self.worktrees = top / "repo", top / "repo-worktrees"
        self.trash, self.holds = top / "pcc/trash", top / "holds"
        self.test = f"test ! -e {POISON} && git rev-parse HEAD >>'{top}/passed'"

    def build(self):
        """Enter its environment, and make it."""
        self.holds.mkdir(parents=True)
        environment = world.environment(self.top) | {
            "TMPDIR": str(self.top),
            "PCC_WORKTREE_SPARES": "1",
        }
        os.environ.clear()
        os.environ.update(environment)
        sections = "".join(f"# {number}\n\n\n\n" for number in range(SECTIONS))
        world.make_repo(self.repo, dict.fromkeys(TRACKED, sections) | {".gitignore": "*.env\n"})
        self.worktrees.mkdir()

    def note(self, book, line):
        with open(self.top / book, "a") as file:
            file.write(f"{line}\n")

    def notes(self, book):
        with suppress(FileNotFoundError):
            return (self.top / book).read_text().splitlines()
        return []

    def folders(self):
        """Each workspace's, by its name, as far as can be told while others change them."""
        found = {}
        for entry in sorted(glob(f"{escape(str(self.repo))}/.git/worktrees/*")):
            with suppress(FileNotFoundError):
                name = json.loads(Path(entry, "pcc-workspace.json").read_text())["name"]
                found[name] = Path(Path(entry, "gitdir").read_text()).parent
        return {name: folder for name, folder in found.items() if name != "pcc-land"}

    def removed(self):
        """The ids of the workspaces that have something in the trash."""
        return sorted(os.listdir(self.trash)) if self.trash.exists() else []

    def checkouts(self):
        return [self.repo, *(path.parent for path in self.worktrees.glob("[!.]*/.git"))]

    def remove_stale_locks(self):
        """What git tells a person to do once it was killed. Nothing may be running."""
        for lock in (self.repo / ".git").rglob("*.lock"):
            lock.unlink()
