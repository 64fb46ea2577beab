"""Bringing a removed workspace back. The trash is only read until all is in place."""

import os

from pcc_common import events, files, git, locks, log, processes, repos, workspaces
from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.repos import Checkout
from pcc_common.workspaces import Workspace
from pcc_session import copying, creation, names, removal, template, trash, worktrees

RESTORING = "restoring"

# Of a saved git directory, what ties it to its old place or to pcc.
_NOT_RESTORED = ("gitdir", "commondir", "locked", "HEAD", "pcc-")


def latest_ended(caller: Caller, name_or_id: str) -> Workspace:
    """The workspace to restore. One whose folder was deleted by hand is ended first."""
    current = workspaces.require(caller.db, caller.repo.key, name_or_id)
    if current.is_open and not os.path.lexists(current.path):
        return removal.remove(caller.db, current, removal.REQUESTED)
    ended = "repo = ?1 AND (name = ?2 OR id = ?2) AND state IN ('landed', 'discarded')"
    found = workspaces.select(caller.db, ended, caller.repo.key, name_or_id)
    if not found:
        raise UsageError(f"{current.name} has not been removed: it is at {current.path}.")
    return max(
        found, key=lambda workspace: (workspace.reason != removal.UNFINISHED, workspace.ended_at)
    )


def bundle_of(workspace: Workspace) -> trash.Bundle:
    """The latest, passing over what a restore that was rolled back set aside."""
    if found := trash.bundles(workspace.id):
        return max(found, key=lambda b: (b.note.reason != removal.UNFINISHED, b.made_at))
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
            events.post(db, workspace.repo, "workspace_restored", text, sender=workspace.name)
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
    branch = name or workspace.branch
    if name is not None:
        names.check(name)
    # Its branch may have outlived it. That is no obstacle while it is unmoved and unused.
    still_ours = git.commit(repo.key, f"refs/heads/{branch}") == note.branch_tip is not None
    free = still_ours and all(checkout.branch != branch for checkout in repos.checkouts(repo))
    if names.in_use(db, repo, name or workspace.name) or not (
        free or not names.branch_in_use(repo, branch)
    ):
        raise UsageError(
            f"the name {name or workspace.name} is in use. "
            f"Give another: `pcc-session restore {workspace.id} --name NAME`.",
            code="name_taken",
        )
    taken = os.path.lexists(workspace.path) or workspaces.at(db, repo.key, workspace.path)
    return workspaces.update(
        db,
        workspace,
        name=name or workspace.name,
        branch=branch,
        # The same path where it can be had: the agent's conversations are filed under it.
        path=creation.free_path(caller, name or workspace.name) if taken else workspace.path,
        step=RESTORING,
        step_by=processes.myself(),
    )


def _add_worktree(caller: Caller, workspace: Workspace, note: trash.Note, head: str) -> Checkout:
    repo, own = caller.repo, f"refs/heads/{workspace.branch}"
    if not git.commit(repo.key, own):
        git.run(repo.key, "update-ref", "-m", "pcc: restored", own, note.branch_tip or head, "")
    in_use = {checkout.branch for checkout in repos.checkouts(repo)}
    for branch in (note.head_branch, workspace.branch):
        if branch and branch not in in_use and git.commit(repo.key, f"refs/heads/{branch}") == head:
            return worktrees.add(repo, workspace, branch)
    return worktrees.add(repo, workspace, "--detach", head)


def _put_back(checkout: Checkout, bundle: trash.Bundle) -> None:
    if os.path.isdir(bundle.git_dir):
        if bundle.note.saved:
            git.run(
                checkout.path,
                "read-tree",
                "--reset",
                "-u",
                "--no-recurse-submodules",
                bundle.note.saved,
            )
        for entry in os.listdir(bundle.git_dir):
            wanted = entry != "modules" or bundle.note.keep_submodules
            if wanted and not entry.startswith(_NOT_RESTORED) and not entry.endswith(".lock"):
                _replace(f"{bundle.git_dir}/{entry}", checkout.git_dir, entry)
        if checkout.operation == "rebase":
            git.run(checkout.path, "update-ref", "--no-deref", "HEAD", "HEAD")
    for path in bundle.paths:
        _replace(f"{bundle.files}/{path}", checkout.path, path)
        if bundle.note.keep_submodules:
            _relink_submodules(checkout, f"{checkout.path}/{path}")
    git.run(checkout.path, "update-index", "-q", "--refresh", check=False)


def _replace(source: str, top: str, path: str) -> None:
    folder = top
    for part in path.split("/")[:-1]:
        folder = os.path.join(folder, part)
        if os.path.islink(folder) or os.path.isfile(folder):
            os.unlink(folder)
    copying.delete(os.path.join(top, path))
    copying.copy(source, os.path.join(top, path))


def _relink_submodules(checkout: Checkout, top: str) -> None:
    """A submodule and its git directory name each other by paths, which may have changed."""
    for folder, _, present in os.walk(top):
        pointer = os.fsdecode(files.read(f"{folder}/.git") or b"") if ".git" in present else ""
        if module := pointer.rpartition("/worktrees/")[2].partition("/modules/")[2].strip():
            git_dir = f"{checkout.git_dir}/modules/{module}"
            files.replace(
                f"{folder}/.git", os.fsencode(f"gitdir: {os.path.relpath(git_dir, folder)}\n")
            )
            setting = ("core.worktree", os.path.relpath(folder, git_dir))
            git.run(checkout.path, "config", "--file", f"{git_dir}/config", *setting)
