"""Which files a holder has really changed: uncommitted work, and commits that its target lacks."""

import os

from pcc_claim.holders import Holder
from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git, repos
from pcc_common.vcs.repos import Checkout, Repo
from pcc_common.work import branches, merged, snapshots


def paths(caller: Caller, holder: Holder, directory: str) -> set[str]:
    repo, workspace = caller.repo, holder.workspace
    if not holder.may_return and (workspace or not holder.session):
        return set()
    if not os.path.isdir(directory):  # It was moved since the claim was taken.
        directory = holder.path
    own = workspace if workspace and workspace.path == directory else None
    found: set[str] = set()
    tips = [git.commit(repo.key, f"refs/heads/{own.branch}")] if own else []
    if (checkout := repos.at(directory)) and checkout.repo.key == repo.key:
        found = _uncommitted(checkout)
        tips.append(git.commit(directory, "HEAD"))
    targets = _targets(caller, workspace)
    for tip in set(tips):
        if tip and targets:
            found |= _committed(repo, tip, targets, own)
    return found


def _uncommitted(checkout: Checkout) -> set[str]:
    try:
        return {change.path for change in snapshots.changes(checkout)}
    except git.GitError:
        if repos.at(checkout.path):
            raise
        return set()  # It has just been removed.


def _targets(caller: Caller, workspace: Workspace | None) -> list[str]:
    if workspace:
        return list(branches.tips(caller.repo, workspace.target).values()) or [workspace.base]
    try:
        default = branches.default(caller.repo, caller.config)
    except UsageError:
        return []
    return list(branches.tips(caller.repo, default).values())


def _committed(repo: Repo, tip: str, targets: list[str], workspace: Workspace | None) -> set[str]:
    landed = workspace.landed_tip if workspace else None
    if workspace and landed and merged.of_workspace(repo, workspace, landed, targets):
        targets = [*targets, landed]
    fork = git.ask(repo.key, "merge-base", tip, *targets)
    if fork == tip or not fork:
        return set()
    found = _differing(repo, fork, tip)
    # After a squash the commits are still not in the target, though what they changed is.
    for target in set(targets):
        found &= _differing(repo, target, tip)
    if found and any(merged.find(repo, tip, target) for target in set(targets)):
        return set()
    return found


def _differing(repo: Repo, old: str, new: str) -> set[str]:
    return set(git.fields(repo.key, "diff-tree", "-r", "-z", "--name-only", old, new))
