"""One scratch repository, and the model's own notes on it, which all its processes share."""

import json
import os
import subprocess
from contextlib import suppress
from glob import escape, glob
from pathlib import Path

from support import world

NOTEBOOK = "top.nb"
"""Its clean filter hides each line that is an output."""
TRACKED = ("src/a.txt", "src/b.txt", "src/c.md", "docs/a.txt", "docs/d.md", "top.txt", NOTEBOOK)
SECTIONS = 12
POISON = "broken"
"""A commit that has this file fails the tests."""
HALVES = ("left", "right")
"""A commit that has both of these files fails too."""
BUILT = "build/ok"
SUITE = f"""
    test -e {BUILT} || {{
        test ! -e {POISON} && ! {{ test -e {HALVES[0]} && test -e {HALVES[1]}; }} &&
        mkdir -p build && touch {BUILT}
    }}
"""
"""Like `make`, it trusts an earlier build, so it tells the truth only in a clean checkout."""
SERVER = ["sleep", "907"]
_TEST = f"""
    if [ -n "$SOAK_SERVERS" ]; then
        (trap '' HUP; $(command -v setsid) {" ".join(SERVER)} & echo $! >>"$SOAK_SERVERS")
    fi
    if [ -n "$SOAK_MOVE" ] && mkdir "$SOAK_TOP/moved-${{SOAK_MOVE##*/}}"; then
        git -C "$SOAK_TOP/repo" add "$SOAK_MOVE"
        git -C "$SOAK_TOP/repo" commit -qm Meanwhile "$SOAK_MOVE" && echo >>"$SOAK_TOP/moves"
    fi
    if [ -n "$SOAK_FLAKE" ] && mkdir "$SOAK_FLAKE"; then exit 1; fi
    sh suite.sh && git rev-parse HEAD >>"$SOAK_TOP/passed"
"""
"""If asked to, it leaves a server behind, commits a file on the target, or fails once."""


def git(directory, *args, stdin=b""):
    return subprocess.run(["git", "-C", directory, *args], input=stdin, capture_output=True)


def is_scratch(name):
    return name.startswith("pcc-land")


class Stage:
    def __init__(self, top):
        self.top = top
        self.repo, self.worktrees = top / "repo", top / "repo-worktrees"
        self.trash, self.holds = top / "pcc/trash", top / "holds"
        self.test = _TEST

    def build(self):
        """Enter its environment, and make it."""
        self.holds.mkdir(parents=True)
        environment = world.environment(self.top) | {
            "TMPDIR": str(self.top),
            "PCC_WORKTREE_SPARES": "1",
            "SOAK_TOP": str(self.top),
        }
        os.environ.clear()
        os.environ.update(environment)
        sections = "".join(f"# {number}\n\n\n\n" for number in range(SECTIONS))
        project = {
            ".gitignore": "*.env\nbuild/\n",
            ".gitattributes": f"{NOTEBOOK} filter=outputs\n",
            "suite.sh": SUITE,
        }
        world.make_repo(self.repo, dict.fromkeys(TRACKED, sections) | project)
        world.git(self.repo, "config", "filter.outputs.clean", "sed '/^<output /d'")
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
        return {name: folder for name, folder in found.items() if not is_scratch(name)}

    def removed(self):
        """The ids of the workspaces that have something in the trash."""
        return sorted(os.listdir(self.trash)) if self.trash.exists() else []

    def checkouts(self):
        return [self.repo, *(path.parent for path in self.worktrees.glob("[!.]*/.git"))]

    def remove_stale_locks(self):
        """What git tells a person to do once it was killed. Nothing may be running."""
        for lock in (self.repo / ".git").rglob("*.lock"):
            lock.unlink()
