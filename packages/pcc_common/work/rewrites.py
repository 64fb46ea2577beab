"""Finding a branch's work in a target that holds it under other commits: a squash or a rebase.

The test is a commit of the target that merging the branch would not change. Patch ids miss a squash
that had edits nearby, and match changes that differ in indentation.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from pcc_common.vcs import git
from pcc_common.vcs.repos import Repo
from pcc_common.work import snapshots

TRIAL_LIMIT = 200
"""Trial merges for one question. Past it the answer is no, which loses nothing."""

# Always the same, so that asking twice makes no new object.
_NO_TIME = {"GIT_AUTHOR_DATE": "@1 +0000", "GIT_COMMITTER_DATE": "@1 +0000"}


class Step(NamedTuple):
    commit: str
    tree: str
    changes: dict[str, str]
    """Each path, with git's letter for what happened to it."""


def steps(repo: Repo, lines: Iterable[str]) -> list[Step]:
    """What each `COMMIT` changed from its first parent, or each `COMMIT OTHER` from OTHER."""
    listing = ("-r", "-z", "--always", "--name-status", "--no-renames", "--ignore-submodules=none")
    shape = ("--diff-merges=first-parent", "--format=%H %T")
    asked = "".join(f"{line}\n" for line in lines).encode()
    fields = iter(git.fields(repo.key, "diff-tree", "--stdin", *listing, *shape, stdin=asked))
    found: list[Step] = []
    for field in fields:
        if len(words := field.split()) == 2:
            found.append(Step(words[0], words[1], {}))
        else:
            found[-1].changes[next(fields)] = words[0]
    return found


def line(repo: Repo, older: str, newer: str) -> list[str]:
    """List NEWER and its first parents, back to what OLDER holds, oldest first."""
    listing = ("rev-list", "--first-parent", "--reverse", "--ignore-missing")
    return git.text(repo.key, *listing, newer, f"^{older}").split()


def candidates(
    history: Iterable[Step], changed: Collection[str], touched: Iterable[str]
) -> list[Step]:
    """The steps that could complete a branch: all that it CHANGED has been changed by then, and
    the step itself is to a path that one of its commits TOUCHED."""
    waiting, watched, found = set(changed), {*changed, *touched}, []
    for step in history if changed else ():
        if hit := watched & step.changes.keys():
            waiting -= hit
            if any(step.changes[path] == "D" for path in hit):
                # It may have been renamed, and then the work arrives under the new name.
                watched.update(path for path, what in step.changes.items() if what == "A")
            if not waiting:
                found.append(step)
    return found


def find(repo: Repo, tip: str, target: str, fork: str, after: str | None) -> str | None:
    """The first commit of TARGET, since FORK and past AFTER, that holds all that TIP changed."""
    own = line(repo, fork, tip)
    if not (theirs := line(repo, fork, target)):
        return None
    # The pair goes last: git keeps the parents that it was given for a commit.
    *walked, whole = steps(repo, [*theirs, *own, f"{tip} {fork}"])
    touched = (path for step in walked[len(theirs) :] for path in step.changes)
    possible = candidates(walked[: len(theirs)], whole.changes, touched)
    if after and possible:
        new = set(line(repo, after, target))
        possible = [step for step in possible if step.commit in new]
    if len(possible) > TRIAL_LIMIT:
        possible = possible[: TRIAL_LIMIT // 2] + possible[-TRIAL_LIMIT // 2 :]
    if not possible:
        return None
    trials = _Trials(repo)
    for step in possible:
        if trials.leave(step.tree, step.commit, tip) and not any(
            trials.stopped_at(step, earlier, tip, fork) for earlier in reversed(own[:-1])
        ):
            return step.commit
    return None


class _Trials:
    """Merges with git's own rules alone: a driver such as `ours` would call any work landed."""

    def __init__(self, repo: Repo) -> None:
        self.directory = repo.key
        named = git.ask(repo.key, "config", "--name-only", "--get-regexp", r"^merge\..*\.driver$")
        drivers = {"merge.union.driver", *(named or "").splitlines()}
        settings = [f"{key}=git merge-file -q %A %O %B" for key in drivers]
        self.options = [w for s in (*settings, "merge.renormalize=false") for w in ("-c", s)]

    def leave(self, tree: str, ours: str, theirs: str) -> bool:
        """Whether merging the two is clean and gives TREE."""
        merge = ("merge-tree", "--write-tree", "--no-messages", ours, theirs)
        return git.ask(self.directory, *self.options, *merge) == tree

    def stopped_at(self, step: Step, earlier: str, tip: str, fork: str) -> bool:
        """Whether STEP took the branch as it was at EARLIER, and lacks what came after.

        Commits that only take back part of what landed do not show when the whole is merged.
        """
        if not self.leave(step.tree, step.commit, earlier):
            return False
        # git 2.38 cannot be told a merge base, so give the step's tree the parents that make one.
        grafted = snapshots.commit(
            self.directory, step.tree, (earlier, fork), "trial", env=_NO_TIME
        )
        return not self.leave(step.tree, grafted, tip)
