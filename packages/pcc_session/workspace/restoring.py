"""Bringing a removed workspace back. The trash is only read until all is in place."""

import os

from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.state import event_kinds, events, relocation, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import locks, log, processes
from pcc_common.vcs import git, repos
from pcc_common.vcs.repos import Checkout
from pcc_session.checkout import copying, template, worktrees
from pcc_session.registry import names
from pcc_session.removal import removal, trash
from pcc_session.workspace import creation

RESTORING = "restoring"

# Of a saved git directory, what ties it to its old place or to pcc.
_NOT_RESTORED = ("gitdir", "commondir", "locked", "HEAD", "pcc-", "git-crypt")


def latest_ended(caller: Caller, name_or_id: str) -> Workspace:
    """Return the workspace to restore. One whose folder was deleted by hand is ended first."""
    current = workspaces.require(caller.db, caller.repo.key, name_or_id)
    if current.is_open and not os.path.lexists(current.path):
        removed = removal.remove(caller.db, current, removal.REQUESTED)
        log.say(f"{removed.name} was deleted by hand. {_what_is_left(bundle_of(removed).note)}")
        return removed
    ended = "repo = ?1 AND (name = ?2 OR id = ?2) AND state IN ('landed', 'discarded')"
    found = workspaces.select(caller.db, ended, caller.repo.key, name_or_id)
    if not found:
        raise UsageError(f"{current.name} has not been removed: it is at {current.path}.")
    return max(
        found, key=lambda workspace: (workspace.reason != removal.UNFINISHED, workspace.ended_at)
    )


def _what_is_left(note: trash.Note) -> str:
    if note.keep_git_dir:
        return "git still has its commits and what was staged, but no other file."
    if note.head:
        return "git still has its branch's commits, but nothing that was uncommitted."
    return (
        "Its branch is gone too, so it starts empty. "
        "`git fsck --lost-found` finds its commits, until git prunes them."
    )


def bundle_of(workspace: Workspace) -> trash.Bundle:
    if workspace.borrowed == workspaces.WORKTREE:
        raise UsageError(
            f"pcc did not make or remove {workspace.path}, so it has saved nothing of it.",
            code="purged",
        )
    if found := trash.to_restore(workspace.id):
        return found
    raise UsageError(
        f"nothing is saved of {workspace.name} any more: it was purged.", code="purged"
    )


def restore(caller: Caller, workspace: Workspace, *, name: str | None, kept: bool) -> Workspace:
    db, bundle = caller.db, bundle_of(workspace)
    head = bundle.note.head or workspace.base
    with locks.hold("repo", caller.repo.key):
        workspace = _reserve(caller, workspace, name, bundle.note)
    with creation.rolled_back_on_failure(caller, workspace.id):
        with locks.hold("repo", caller.repo.key):
            checkout = _add_worktree(caller, workspace, bundle.note, head)
        worktrees.fill(checkout, head)
        # The template comes first: its command may overwrite files, and the saved ones must win.
        if failure := template.apply(caller, workspace, if_changed=False):
            log.say(str(failure))
        _put_back(checkout, bundle)
        with db.transaction():
            text = f"{workspace.name} was restored at {workspace.path}"
            events.post(
                db, workspace.repo, event_kinds.WORKSPACE_RESTORED, text, sender=workspace.name
            )
            cleared = dict.fromkeys(("ended_at", "tip", "reason", "step", "step_by"))
            workspace = workspaces.update(
                db, workspace, state=workspaces.PARKED, kept=kept, **cleared
            )
    trash.drop(bundle)
    return workspace


def _reserve(caller: Caller, workspace: Workspace, name: str | None, note: trash.Note) -> Workspace:
    db, repo = caller.db, caller.repo
    if workspaces.by_id(db, workspace.id) != workspace or workspace.step:
        raise removal.Kept(
            workspace, "another command is working on it. Try again when that is done."
        )
    if name is not None:
        names.check(name)
    name, branch = name or workspace.name, name or workspace.branch
    # Its branch may have outlived it. That is no obstacle while it is unmoved and unused.
    tip = git.commit(repo.key, f"refs/heads/{branch}")
    is_unmoved = tip == note.branch_tip is not None
    # Under another name it gets a new branch, or else one that somebody made at that commit.
    is_borrowed = workspace.borrowed if branch == workspace.branch else tip
    is_ours = is_unmoved and all(checkout.branch != branch for checkout in repos.checkouts(repo))
    is_taken = not is_ours and names.branch_in_use(repo, branch)
    if is_taken or branch == workspace.target or names.in_use(db, repo, name):
        raise UsageError(
            f"the name {name} is in use. "
            f"Give another: `pcc session restore {workspace.id} --name NAME`.",
            code="name_taken",
        )
    # The same path where it can be had: the agent's conversations are filed under it.
    path = workspace.path
    is_free = not os.path.lexists(path) and not workspaces.at(db, repo.key, path)
    if not is_free or not os.path.isdir(os.path.dirname(path)):
        path = creation.free_path(caller, name)
    return workspaces.update(
        db,
        workspace,
        name=name,
        branch=branch,
        path=path,
        borrowed=workspaces.BRANCH if is_borrowed else None,
        step=RESTORING,
        step_by=processes.myself(),
    )


def _add_worktree(caller: Caller, workspace: Workspace, note: trash.Note, head: str) -> Checkout:
    repo = caller.repo
    in_use = {checkout.branch for checkout in repos.checkouts(repo)}

    def is_at_head(branch: str) -> bool:
        return branch not in in_use and git.commit(repo.key, f"refs/heads/{branch}") == head

    other = note.head_branch if note.head_branch and is_at_head(note.head_branch) else None
    own = f"refs/heads/{workspace.branch}"
    # If the agent had renamed its branch, there is none of ours to bring back.
    if not git.commit(repo.key, own) and (note.branch_tip or not other):
        git.run(repo.key, "update-ref", "-m", "pcc: restored", own, note.branch_tip or head, "")
    if other or is_at_head(workspace.branch):
        return worktrees.add(repo, workspace, other or workspace.branch)
    return worktrees.add(repo, workspace, "--detach", head)


def _put_back(checkout: Checkout, bundle: trash.Bundle) -> None:
    if os.path.isdir(bundle.git_dir):
        _put_back_git_dir(checkout, bundle)
    for path in bundle.paths:
        _replace(f"{bundle.files}/{path}", checkout.path, path)
        if bundle.note.keep_submodules:
            relocation.relink_submodules(checkout, f"{checkout.path}/{path}")
    git.run(checkout.path, "update-index", "-q", "--refresh", check=False)


def _put_back_git_dir(checkout: Checkout, bundle: trash.Bundle) -> None:
    """Restore its index, its reflog, and whatever git was in the middle of."""
    if saved := bundle.note.saved:
        git.run(checkout.path, "read-tree", "--reset", "-u", "--no-recurse-submodules", saved)
    branch = checkout.branch
    for entry in os.listdir(bundle.git_dir):
        wanted = entry != "modules" or bundle.note.keep_submodules
        if wanted and not entry.startswith(_NOT_RESTORED) and not entry.endswith(".lock"):
            _replace(f"{bundle.git_dir}/{entry}", checkout.git_dir, entry)
    if checkout.has_reftable and branch:  # There the old HEAD has come back with the reflog.
        git.run(checkout.path, "symbolic-ref", "HEAD", f"refs/heads/{branch}")
    elif checkout.has_reftable and bundle.note.head:
        git.run(checkout.path, "update-ref", "--no-deref", "HEAD", bundle.note.head)
    if checkout.operation == "rebase":
        git.run(checkout.path, "update-ref", "--no-deref", "HEAD", "HEAD")
    if os.path.exists(f"{checkout.git_dir}/info/sparse-checkout"):
        # It leaves any file that the index does not know to be unchanged.
        git.run(checkout.path, "update-index", "-q", "--refresh", check=False)
        git.run(checkout.path, "sparse-checkout", "reapply", check=False)


def _replace(source: str, top: str, path: str) -> None:
    folder = top
    for part in path.split("/")[:-1]:
        folder = os.path.join(folder, part)
        if os.path.islink(folder) or os.path.isfile(folder):
            os.unlink(folder)
    copying.delete(os.path.join(top, path))
    copying.copy(source, os.path.join(top, path))
