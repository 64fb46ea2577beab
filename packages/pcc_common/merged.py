"""Is it merged? The one answer, for merges, fast-forwards, squashes and rebases."""

from collections.abc import Iterable
from typing import NamedTuple

from pcc_common import git
from pcc_common.repos import Repo
from pcc_common.workspaces import Workspace

TRIAL_LIMIT = 200
"""Trial merges for one question. Past it the answer is no, which loses nothing."""


class Merge(NamedTuple):
    how: str
    """`merge`, `fast_forward`, `squash` or `rebase`."""
    commit: str
    """The commit of the target that first holds all of the work."""


def find(
    repo: Repo,
    tip: str,
    target: str,
    *,
    base: str | None = None,
    branch: str | None = None,
    after: str | None = None,
) -> Merge | None:
    """How the commit TIP got into the commit TARGET, if all of it did.

    A fresh branch is an ancestor of its target too. BASE, where it began, and the reflog of BRANCH
    tell the two apart. AFTER is a commit of the target up to which the answer was already no.
    """
    if tip == base or not (fork := git.ask(repo.key, "merge-base", tip, target)):
        return None
    if fork != tip:
        return _by_content(repo, tip, target, fork, after)
    found = _by_ancestry(repo, tip, target)
    if found.how == "fast_forward" and branch and _only_followed(repo, branch):
        return None
    return found


def of_workspace(
    repo: Repo, workspace: Workspace, tip: str, targets: Iterable[str]
) -> Merge | None:
    """Like `find`, over several commits of the target, and believing a recorded landing."""
    for target in dict.fromkeys(targets):
        landed = workspace.landed_commit if tip == workspace.landed_tip else None
        if landed and git.is_ancestor(repo.key, landed, target):
            return Merge("fast_forward" if landed == tip else _rewritten(repo, tip, landed), landed)
        if found := find(repo, tip, target, base=workspace.base, branch=workspace.branch):
            return found
    return None


def _by_ancestry(repo: Repo, tip: str, target: str) -> Merge:
    line = git.text(repo.key, "rev-list", "--first-parent", "--parents", target, f"^{tip}")
    steps = [row.split() for row in reversed(line.splitlines())]
    if not steps or steps[0][1:2] == [tip]:
        return Merge("fast_forward", tip)
    heirs = set(git.text(repo.key, "rev-list", "--ancestry-path", f"{tip}..{target}").split())
    return Merge("merge", next(step[0] for step in steps if step[0] in heirs))


def _only_followed(repo: Repo, branch: str) -> bool:
    """Whether the branch has done nothing, since it was made, but move to others' commits."""
    reflog = git.ask(repo.key, "reflog", "show", "--format=%H %gs", f"refs/heads/{branch}", "--")
    entries = [row.partition(" ")[::2] for row in (reflog or "").splitlines()]
    if not entries or not entries[-1][1].startswith("branch: Created from"):
        return False
    return all(
        what.lower().startswith(("branch: ", "reset: "))
        or what.endswith((": Fast-forward", f" onto {commit}"))
        for commit, what in entries
    )


def _by_content(repo: Repo, tip: str, target: str, fork: str, after: str | None) -> Merge | None:
    """Look for a commit of the target into which merging the tip would change nothing.

    Patch ids miss a squash that had edits nearby, and match changes that differ in indentation.
    """
    paths = set(git.fields(repo.key, "diff-tree", "-r", "-z", "--name-only", fork, tip))
    if not paths:
        return None
    candidates = _candidates(repo, paths, fork, target)
    if after and candidates:
        new = set(git.text(repo.key, "rev-list", "--first-parent", f"{after}..{target}").split())
        candidates = [candidate for candidate in candidates if candidate[0] in new]
    if len(candidates) > TRIAL_LIMIT:
        candidates = candidates[: TRIAL_LIMIT // 2] + candidates[-TRIAL_LIMIT // 2 :]
    for commit, tree in candidates:
        # In the git directory no checkout's attributes apply, so no merge driver can drop a side.
        if git.ask(repo.key, "merge-tree", "--write-tree", "--no-messages", commit, tip) == tree:
            return Merge(_rewritten(repo, tip, commit), commit)
    return None


def _candidates(repo: Repo, paths: set[str], fork: str, target: str) -> list[tuple[str, str]]:
    """The target's commits, with trees, that touch one of PATHS once all have been touched."""
    commits = git.run(repo.key, "rev-list", "--first-parent", "--reverse", f"{fork}..{target}")
    listing = ("-r", "-z", "--name-only", "--diff-merges=first-parent", "--format=/%H %T")
    found: dict[str, str] = {}
    untouched, commit, tree = set(paths), "", ""
    for field in git.fields(repo.key, "diff-tree", "--stdin", *listing, stdin=commits.stdout):
        if field.startswith("/"):  # No path does.
            commit, tree = field[1:].split()
        elif (path := field.removeprefix("\n")) in paths:
            untouched.discard(path)
            if not untouched:
                found[commit] = tree
    return list(found.items())


def _rewritten(repo: Repo, tip: str, commit: str) -> str:
    """A rebase keeps a commit's author, date and subject; a squash writes its own."""
    listing = ("rev-list", "--no-walk", "--no-commit-header", "--format=%ae %at %s")
    marks = git.text(repo.key, *listing, tip, commit).splitlines()
    return "rebase" if len(set(marks)) == 1 else "squash"
