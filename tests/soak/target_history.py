"""What must hold of every commit that the target has ever been at, as its reflog lists them."""

import shutil
import subprocess
from collections import Counter
from typing import NamedTuple

from soak.invariants import TOKEN, Broken
from soak.stage import git


class Move(NamedTuple):
    commit: str
    how: str

    @property
    def is_by_hand(self):
        return self.how.startswith("commit")

    @property
    def is_undo(self):
        """An undo may stop inside a batch, at a commit that was not tested by itself."""
        return self.how.startswith("pcc land: undo")


def moves(stage):
    listed = git(stage.repo, "reflog", "show", "--format=%H %gs", "main").stdout.decode()
    return [Move(*line.split(" ", 1)) for line in reversed(listed.splitlines())]


def check(stage):
    """Check the moves since the last call."""
    history = moves(stage)
    for number in range(len(stage.notes("judged")), len(history)):
        move = history[number]
        if not (move.is_by_hand or move.is_undo):
            passes_in_a_fresh_clone(stage, move.commit)
            if move.commit not in stage.notes("passed"):
                raise Broken(f"the target was at {move.commit}, which never passed")
            keeps_landed_lines(stage, history[number - 1].commit, move.commit)
        stage.note("judged", move.commit)


def passes_in_a_fresh_clone(stage, commit):
    clone = stage.top / "clone"
    git(stage.top, "clone", "-q", "--shared", "--no-checkout", "--template=", stage.repo, clone)
    git(clone, "checkout", "-q", "--detach", commit).check_returncode()
    status = subprocess.run(["sh", "suite.sh"], cwd=clone).returncode
    shutil.rmtree(clone)
    if status:
        raise Broken(f"the target was at {commit}, which fails the tests in a fresh clone")


def keeps_landed_lines(stage, old, new):
    """From OLD to NEW no line goes but those that an agent removed, and none comes twice."""
    before, after = lines_of(stage, old), lines_of(stage, new)
    if gone := before.keys() - after.keys() - set(stage.notes("dropped")):
        raise Broken(f"landed lines vanished from {old} to {new}: {sorted(gone)}")
    if twice := [line for line in after - before if after[line] > 1]:
        raise Broken(f"lines landed twice from {old} to {new}: {sorted(twice)}")


def lines_of(stage, commit):
    found = git(stage.repo, "grep", "-h", "<", commit).stdout
    return Counter(map(bytes.decode, TOKEN.findall(found)))
