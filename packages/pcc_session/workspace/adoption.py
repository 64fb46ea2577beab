"""Taking worktrees and branches that pcc did not make as workspaces. It never removes them."""

import os
import time

from pcc_common.caller import Caller
from pcc_common.errors import PccError, UsageError
from pcc_common.state import event_kinds, events, store, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import files, locks, processes
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import branches
from pcc_session.checkout import template, worktrees
from pcc_session.registry import names
from pcc_session.workspace import creation, found_work


def adopt(caller: Caller, checkout: Checkout) -> PccError | None:
    """Make an agent's CHECKOUT a workspace and set it up, unless it is one. Returns what failed.

    It will land where a workspace that was made in the caller's checkout would.
    """
    db, repo = caller.db, caller.repo
    if not checkout.branch or workspaces.at(db, repo.key, checkout.path):
        return None
    planned = creation.plan(caller, creation.Wish())
    targets = branches.tips(repo, planned.target).values()
    base = git.ask(checkout.path, "merge-base", "HEAD", *targets) or planned.base
    with locks.hold("repo", repo.key), db.transaction():
        if workspaces.at(db, repo.key, checkout.path):  # The other copy of the hooks was quicker.
            return None
        like = os.path.basename(checkout.path)
        name = names.choose(None, lambda wanted: names.in_use(db, repo, wanted), like)
        found = planned._replace(name=name, path=checkout.path, branch=checkout.branch, base=base)
        workspace = _record(caller, found)
        text = f"{name} was made at {checkout.path}"
        events.post(db, repo.key, event_kinds.WORKSPACE_CREATED, text, sender=name)
    # Or the worktree would count as uncommitted work of the checkout that it lies in.
    if not os.path.exists(ignoring := os.path.join(os.path.dirname(checkout.path), ".gitignore")):
        files.replace(ignoring, b"*\n")
    return template.apply(caller, workspace, if_changed=True)


def for_landing(caller: Caller, name: str) -> Workspace:
    """Return a workspace for the worktree or the branch NAME, without setting it up.

    A branch gets a detached checkout, since the main checkout may have the branch itself.
    """
    if not (found := found_work.named(caller, name)):
        raise UsageError(f"there is no worktree or branch named {name!r}.", code="not_found")
    planned = found._replace(id=store.new_id("w"), created_at=time.time(), reason=None, tip=None)
    if found.path:
        with locks.hold("repo", found.repo), caller.db.transaction():
            return workspaces.at(caller.db, found.repo, found.path) or _record(caller, planned)
    if earlier := _caught_up(caller, found):
        return earlier
    planned = planned._replace(step=creation.CREATING, step_by=processes.myself())
    with creation.rolled_back_on_failure(caller, planned.id):
        made = creation.build(caller, planned, creation.Wish(base=found.tip, like=found.name))
        return workspaces.update(caller.db, made, step=None, step_by=None)


def _caught_up(caller: Caller, found: Workspace) -> Workspace | None:
    """Return the checkout of the branch that a pull request keeps open, with its new commits."""
    same = "repo = ? AND branch = ? AND borrowed = ? AND ended_at IS NULL AND step IS NULL"
    for earlier in workspaces.select(caller.db, same, found.repo, found.branch, found.borrowed):
        forward = ("merge", "--quiet", "--ff-only", found.tip or "")
        if earlier.checkout and not git.run(earlier.path, *forward, check=False).returncode:
            return workspaces.update(caller.db, earlier, base=found.base)
    return None


def _record(caller: Caller, found: Workspace) -> Workspace:
    # With no step, so that nothing ever rolls it back.
    workspace = found._replace(borrowed=workspaces.WORKTREE, step=None, step_by=None)
    worktrees.mark(worktrees.require(workspace).git_dir, workspace)
    caller.db.insert("workspaces", workspace._asdict())
    return workspace
