"""Is it merged? The one answer, for merges, fast-forwards, squashes and rebases.

Clean-up removes a workspace on a yes, so in doubt the answer is no.
"""

from collections.abc import Iterable
from typing import NamedTuple

from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git, reflogs
from pcc_common.vcs.repos import Repo
from pcc_common.work import rewrites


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
    """Find how the commit TIP got into the commit TARGET, if all of it did.

    A fresh branch is an ancestor of its target too. BASE, where it began, and the reflog of BRANCH
    tell the two apart; without BRANCH the tip is taken to be work. AFTER is a commit of the target
    up to which the answer was already no.
    """
    if tip == base or not (fork := git.ask(repo.key, "merge-base", tip, target)):
        return None
    if fork == tip:
        return _of_ancestor(repo, tip, target, base, branch) if branch else _way(repo, tip, target)
    found = _by_content(repo, tip, target, fork, after)
    if not found and (earlier := _before_catching_up(repo, tip, fork)):
        return find(repo, earlier, target, base=base, branch=branch)
    if found and branch and not base and _is_borrowed(repo, branch, tip):
        return None
    return found


def of_workspace(
    repo: Repo, workspace: Workspace, tip: str, targets: Iterable[str]
) -> Merge | None:
    """Find how a workspace's TIP was merged into any of TARGETS. A recorded landing is believed."""
    for target in dict.fromkeys(targets):
        if found := recorded(repo, workspace, tip, target) or find(
            repo, tip, target, base=workspace.base, branch=workspace.branch
        ):
            return found
    return None


def recorded(repo: Repo, workspace: Workspace, tip: str, target: str) -> Merge | None:
    """The landing that is noted on the workspace, if it is of TIP and TARGET still holds it."""
    landed = workspace.landed_commit if tip == workspace.landed_tip else None
    if landed and git.is_ancestor(repo.key, landed, target):
        return described(repo, tip, landed)
    return None


def described(repo: Repo, tip: str, commit: str) -> Merge:
    """The merge by which TIP is known to have landed as COMMIT."""
    if git.is_ancestor(repo.key, tip, commit):
        return Merge("fast_forward" if commit == tip else "merge", commit)
    # A rebase keeps a commit's author, date and subject; a squash writes its own.
    listing = ("rev-list", "--no-walk", "--no-commit-header", "--format=%ae %at %s")
    marks = (git.ask(repo.key, *listing, tip, commit) or "").splitlines()
    return Merge("rebase" if len(set(marks)) == 1 else "squash", commit)


def _way(repo: Repo, ancestor: str, target: str) -> Merge:
    line = git.text(repo.key, "rev-list", "--first-parent", "--parents", target, f"^{ancestor}")
    steps = [row.split() for row in reversed(line.splitlines())]
    if not steps or steps[0][1:2] == [ancestor]:
        return Merge("fast_forward", ancestor)
    heirs = set(git.text(repo.key, "rev-list", "--ancestry-path", f"{ancestor}..{target}").split())
    return Merge("merge", next(step[0] for step in steps if step[0] in heirs))


def _of_ancestor(repo: Repo, tip: str, target: str, base: str | None, branch: str) -> Merge | None:
    """Return the merge of a TIP that the target holds, if the work is shown to be BRANCH's."""
    entries = reflogs.of(repo, branch)
    made = next((entry.commit for entry in entries if entry.is_work), None)
    if made and git.is_ancestor(repo.key, made, tip):
        # It may have followed the target since. That is still the same merge.
        return _way(repo, made, target)
    found = _way(repo, tip, target)
    if (base and not entries) or _was_merged_as(repo, branch, tip, found):
        return found
    # A branch that is rebased or reset after a squash has no commit of its own left.
    if made and (fork := git.ask(repo.key, "merge-base", made, target)) and fork != made:
        return _by_content(repo, made, target, fork, None)
    return None


def _was_merged_as(repo: Repo, branch: str, tip: str, found: Merge) -> bool:
    """Whether a merge took TIP as BRANCH, whose commits were not made here."""
    if found.how == "fast_forward":
        return any(entry.commit == tip for entry in reflogs.fast_forwards_to(repo, branch))
    listing = ("rev-list", "--merges", "--no-commit-header", "--format=%P/%s")
    for row in git.text(repo.key, *listing, f"{tip}..{found.commit}").splitlines():
        parents, _, subject = row.partition("/")
        if tip in parents.split()[1:]:
            named = reflogs.merged_names(subject)
            return branch in named if named else not _is_borrowed(repo, branch, tip)
    return False


def _is_borrowed(repo: Repo, branch: str, tip: str) -> bool:
    """Whether the tip is another branch's work, on which this one has built nothing."""
    makers = reflogs.makers(repo, tip)
    return branch not in makers and any(
        git.is_ancestor(repo.key, tip, f"refs/heads/{maker}") for maker in makers
    )


def _by_content(repo: Repo, tip: str, target: str, fork: str, after: str | None) -> Merge | None:
    commit = rewrites.find(repo, tip, target, fork, after)
    return described(repo, tip, commit) if commit else None


def _before_catching_up(repo: Repo, tip: str, fork: str) -> str | None:
    """The tip's first parent, if the tip merged the target and was left with nothing to add."""
    asked = git.ask(
        repo.key, "rev-parse", f"{tip}^1", f"{tip}^2", f"{tip}^{{tree}}", f"{fork}^{{tree}}"
    )
    if not asked:
        return None
    own, other, tree, fork_tree = asked.split()
    return own if other == fork and tree == fork_tree else None
