"""Worktrees that an agent made for itself, taken as workspaces where they are."""

import os

from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state import event_kinds, events, workspaces
from pcc_common.system import files, locks
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import branches
from pcc_session.checkout import template, worktrees
from pcc_session.registry import names
from pcc_session.workspace import creation


def adopt(caller: Caller, checkout: Checkout) -> PccError | None:
    """Record CHECKOUT as a workspace and set it up, unless it is one. Returns what failed.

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
        # With no step, so that nothing ever rolls it back: the folder is the agent's.
        workspace = planned._replace(
            name=name,
            path=checkout.path,
            branch=checkout.branch,
            base=base,
            step=None,
            step_by=None,
        )
        worktrees.mark(checkout.git_dir, workspace)
        db.insert("workspaces", workspace._asdict())
        text = f"{name} was made at {checkout.path}"
        events.post(db, repo.key, event_kinds.WORKSPACE_CREATED, text, sender=name)
    # Or the worktree would count as uncommitted work of the checkout that it lies in.
    if not os.path.exists(ignoring := os.path.join(os.path.dirname(checkout.path), ".gitignore")):
        files.replace(ignoring, b"*\n")
    return template.apply(caller, workspace, if_changed=True)
