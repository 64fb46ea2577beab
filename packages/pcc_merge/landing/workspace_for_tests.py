"""The workspace in which a commit is tested before the target moves to it."""

import os
import time
from contextlib import suppress

from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log, processes
from pcc_common.tools import Sibling
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import snapshots
from pcc_merge import occupants, working_files
from pcc_merge.workspace_lookup import SCRATCH

_SESSION = Sibling("session", used_by=__name__)


def prepare(caller: Caller, target: str, commit: str) -> Checkout:
    workspace, checkout = _find(caller) or _create(caller, target, commit)
    if occupants.of(caller, checkout) or checkout.operation:
        raise PccError(f"someone is at work in {checkout.path}, where tests run. End that first.")
    # Someone may have been looking into a failure here.
    is_touched = snapshots.changes(checkout) or git.commit(checkout.path, "HEAD") != workspace.base
    if is_touched:
        log.say(f"what was left in {SCRATCH} is saved as {snapshots.save(checkout, SCRATCH)}.")
    if is_touched or commit != workspace.base:
        _let_the_second_pass(checkout)
    with caller.db.transaction():
        workspaces.move_base(caller.db, workspace, commit)
        workspaces.retarget(caller.db, workspace, target)
    working_files.whole(checkout.path, "checkout", "-q", "-f", "-B", workspace.branch, commit)
    tidy(checkout)
    _SESSION.records("setup", SCRATCH, "--if-changed", directory=caller.repo.root)
    return checkout


def tidy(checkout: Checkout) -> list[str]:
    """Remove what tests left, which could make the next ones pass. Ignored caches stay.

    Returns the tracked files that had been changed.
    """
    left = snapshots.changes(checkout)
    if edited := [change.path for change in left if change.tracked]:
        working_files.whole(checkout.path, "reset", "-q", "--hard")
    for change in left:
        if not change.tracked and not change.repository:
            with suppress(OSError):
                os.unlink(path := os.path.join(checkout.path, change.path))
                os.removedirs(os.path.dirname(path))
        elif not change.tracked:
            git.run(checkout.path, "--literal-pathspecs", "clean", "-qffd", "--", change.path)
    return edited


def _find(caller: Caller) -> tuple[Workspace, Checkout] | None:
    workspace = workspaces.find(caller.db, caller.repo.key, SCRATCH)
    if workspace and workspace.is_open and not workspace.step and workspace.checkout:
        return workspace, workspace.checkout
    return None


def _create(caller: Caller, target: str, commit: str) -> tuple[Workspace, Checkout]:
    root = caller.repo.root
    stale = workspaces.find(caller.db, caller.repo.key, SCRATCH)
    # The pcc-session that a killed `land` started may still be making it.
    while stale and stale.step_by and processes.is_alive(stale.step_by):
        time.sleep(0.05)
        stale = workspaces.by_id(caller.db, stale.id)
    if stale and stale.ended_at is None and not os.path.lexists(stale.path):
        _SESSION.ask("discard", stale.id, directory=root)
    if not stale and git.commit(caller.repo.key, f"refs/heads/{SCRATCH}"):
        raise PccError(
            f"tests run in a workspace named {SCRATCH}, and a branch has that name. "
            "Rename or delete the branch, with its worktree if it has one."
        )
    if not _find(caller):
        where = ("--scratch", SCRATCH, "--base", commit, "--target", target)
        _SESSION.records("create", *where, "--no-setup", directory=root)
    if found := _find(caller):
        return found
    raise PccError(f"cannot make the workspace {SCRATCH}. Run `pcc-session cleanup`.")


def _let_the_second_pass(checkout: Checkout) -> None:
    """Python's bytecode, among other caches, takes a file of equal size and second as unchanged."""
    with suppress(FileNotFoundError):
        next_second = int(os.stat(f"{checkout.git_dir}/index").st_mtime) + 1.02
        time.sleep(min(max(next_second - time.time(), 0), 1.02))
