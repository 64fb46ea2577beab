"""Workspaces set up ahead of time. One is taken where it lies: moving breaks a virtualenv."""

from contextlib import suppress

from pcc_common.caller import Caller
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import locks, log
from pcc_common.tools import Sibling
from pcc_common.vcs import git
from pcc_session.checkout import template, worktrees
from pcc_session.registry import names
from pcc_session.settings import SPARES
from pcc_session.workspace import creation


def ready(caller: Caller) -> list[Workspace]:
    condition = "repo = ? AND state = ? AND step IS NULL AND ended_at IS NULL"
    return workspaces.select(caller.db, condition, caller.repo.key, workspaces.SPARE)


def take(caller: Caller, planned: Workspace, wish: creation.Wish) -> Workspace | None:
    """Turn a spare into the PLANNED workspace, if there is one."""
    db, repo = caller.db, caller.repo
    if not ready(caller):
        return None
    with locks.hold("repo", repo.key):
        spare = next((spare for spare in ready(caller) if spare.checkout), None)
        if not spare:
            return None

        def objection(name: str) -> str | None:
            in_use = name != spare.name and names.in_use(db, repo, name)
            return in_use or names.unfit_for_branch(repo, name, planned.target)

        unnamed = wish.name is None and not wish.like and not objection(spare.name)
        name = spare.name if unnamed else names.choose(wish.name, objection, wish.like)
        workspace = planned._replace(id=spare.id, name=name, branch=name, path=spare.path)
        db.update("workspaces", spare.id, workspace._asdict())
    with suppress(git.GitError), creation.rolled_back_on_failure(caller, workspace.id):
        switch = ("switch", "--quiet", "--no-track", "--no-overwrite-ignore", "--create", name)
        # `switch` looks at every file, even when there is nothing to bring up to date.
        if spare.base == workspace.base == worktrees.detached_at(worktrees.require(spare)):
            git.run(spare.path, *switch)
        else:
            git.run(spare.path, *switch, workspace.base)
        worktrees.mark(worktrees.require(workspace).git_dir, workspace)
        return workspace
    return None


def refill_later(caller: Caller) -> None:
    if len(ready(caller)) < caller.config.get(SPARES):
        Sibling("session", used_by=__name__).detach("spares", "-C", caller.repo.root)


def refill(caller: Caller) -> list[Workspace]:
    """Make spares until there are as many as the setting says, and remove those beyond it."""
    with locks.hold("spares", caller.repo.key):
        trim(caller)
        while len(ready(caller)) < caller.config.get(SPARES):
            try:
                _make(caller)
            except Exception as error:
                log.fault("making a spare", error)
                raise
    return ready(caller)


def trim(caller: Caller) -> None:
    from pcc_session.removal import removal, teardown

    found = ready(caller)
    for spare in [spare for spare in found if spare.checkout][: caller.config.get(SPARES)]:
        found.remove(spare)
    for spare in found:
        with suppress(removal.Kept):
            teardown.run(caller, spare, must_succeed=False)
            removal.remove(caller.db, spare, removal.EXPIRED)


def _make(caller: Caller) -> None:
    wish = creation.Wish()
    spare = creation.plan(caller, wish)._replace(state=workspaces.SPARE)
    with creation.rolled_back_on_failure(caller, spare.id):
        spare = creation.build(caller, spare, wish)
        if failure := template.apply(caller, spare, if_changed=False):
            raise failure
        # A file as new as the index is hashed again by every command, until the index is rewritten.
        git.run(spare.path, "update-index", "-q", "--refresh", check=False)
        workspaces.update(caller.db, spare, step=None, step_by=None)
