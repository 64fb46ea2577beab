"""What must be kept of a workspace that is about to be removed: in git, and in the trash."""

import os

from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git, repos
from pcc_common.vcs.repos import Checkout
from pcc_common.work import snapshots, template_files
from pcc_session.checkout import hidden_changes, worktrees
from pcc_session.removal import trash, unreachable_commits


def in_git(workspace: Workspace, reason: str, *, has_uncommitted: bool) -> trash.Note:
    """Save its commits, index and files under one ref, and note all that a restore will need."""
    git_dir, checkout = worktrees.git_dir(workspace), repos.at(workspace.path)
    label = f"{workspace.name}/{workspace.id}"
    branch_tip = git.commit(workspace.repo, f"refs/heads/{workspace.branch}")
    note = trash.Note(
        reason,
        workspace=workspace._asdict(),
        branch_tip=branch_tip,
        git_dir=git_dir,
        # What is unfinished may have failed because something else took its path.
        has_folder=os.path.isdir(workspace.path) and (not checkout or checkout.git_dir == git_dir),
    )
    if not git_dir or not os.path.exists(f"{git_dir}/index"):
        saved = branch_tip and snapshots.keep(workspace.repo, label, branch_tip)
        return note._replace(saved=saved, head=branch_tip)

    found = checkout or Checkout(repos.known_as(workspace.repo), git_dir, git_dir)
    head = git.commit(found.path, "HEAD")
    orphaned = unreachable_commits.of(found, workspace.branch)
    also = [*filter(None, [branch_tip]), *orphaned.tips]
    note = note._replace(head=head, head_branch=found.branch, left_commits=orphaned.are_work)
    if not checkout:  # Its files are gone, but what was staged is still in git.
        staged = git.ask(git_dir, "write-tree") or f"{head}^{{tree}}"
        kept = snapshots.commit(git_dir, staged, filter(None, [head, *also]), f"pcc: {label}")
        return note._replace(saved=snapshots.keep(git_dir, label, kept), keep_git_dir=True)

    keep_submodules = not hidden_changes.submodules_are_pristine(
        checkout, hidden_changes.index(checkout)
    )
    if head and not has_uncommitted:  # What a clean filter hides goes to the trash.
        saved = snapshots.save_commits(checkout, label, head, also)
    else:
        saved = snapshots.save(checkout, label, also=also)
    return note._replace(
        saved=saved,
        # With it the reflog comes back, which is how a person finds the orphans.
        keep_git_dir=has_uncommitted or keep_submodules or bool(orphaned.tips),
        keep_submodules=keep_submodules,
        has_work=has_uncommitted or keep_submodules,
    )


def for_trash(top: str, note: trash.Note) -> set[str]:
    """Return the paths under TOP that git cannot give back byte for byte.

    TOP is the folder once it has been renamed, so that what was written after `in_git` is kept too.
    """
    checkout = repos.at(top)
    if not checkout or not os.path.exists(f"{checkout.git_dir}/index"):
        return set(hidden_changes.loose(top, {}, search_caches=True))
    tracked = hidden_changes.index(checkout)
    # A submodule's git directory still names the old path, so git cannot look inside one.
    status = git.fields(top, *snapshots.STATUS, "--ignore-submodules=all")
    changed = (c.path for c in snapshots.changes(checkout, status) if c.path in tracked)
    paths = {path for path in changed if snapshots.is_file(checkout, path)}
    paths.update(hidden_changes.loose(top, tracked, search_caches=True))
    paths.update(hidden_changes.hidden_edits(checkout, tracked))
    paths.update(hidden_changes.filtered_edits(checkout))
    paths -= template_files.unchanged(checkout, paths)
    if note.keep_submodules:
        paths.update(hidden_changes.submodules(checkout, tracked))
    return paths
