"""The workspaces in which commits are tested: one a slot, so that several can run at once."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress

from pcc_common.caller import Caller
from pcc_common.environment import overlays
from pcc_common.errors import PccError
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log, processes
from pcc_common.tools import Sibling
from pcc_common.vcs import caches, git, repos
from pcc_common.vcs.repos import Checkout
from pcc_common.work import snapshots, template_files
from pcc_merge import occupants, working_files
from pcc_merge.verifying import runs
from pcc_merge.verifying.verdicts import Failed

NO_HOOKS = ("-c", "core.hooksPath=/dev/null")
_SESSION = Sibling("session", used_by=__name__)
_TIDIED = "pcc-tidied"


def name_of(slot: int) -> str:
    return f"{workspaces.SCRATCH}-{slot + 1}" if slot else workspaces.SCRATCH


def check_out(
    caller: Caller, slot: int, target: str, commit: str, *, fresh: bool, hooks: bool
) -> Checkout:
    """Return the slot's checkout with all the files of COMMIT, and if FRESH with no other."""
    name = name_of(slot)
    # Making a workspace runs git's hooks, which may be files of the commit.
    start = commit if hooks else git.commit(caller.repo.key, f"refs/heads/{target}") or commit
    workspace, checkout = _find(caller, name) or _create(caller, name, target, start)
    if occupants.of(caller, checkout) or checkout.operation:
        raise PccError(f"someone is at work in {checkout.path}, where tests run. End that first.")
    is_touched = _save_what_was_left(caller, workspace, checkout)
    if not fresh and (is_touched or commit != workspace.base):
        _let_the_second_pass(checkout)
    with caller.db.transaction():
        workspaces.move_base(caller.db, workspace, commit)
        workspaces.retarget(caller.db, workspace, target)
    if os.path.exists(sparse := f"{checkout.git_dir}/info/sparse-checkout"):
        # A new worktree is as sparse as the checkout from which it was made.
        working_files.whole(checkout.path, "sparse-checkout", "disable")
        os.unlink(sparse)
    if fresh:
        _remove_untracked(checkout)
    switch = ("checkout", "-q", "-f", "--no-recurse-submodules", "-B", workspace.branch, commit)
    working_files.whole(checkout.path, *(() if hooks else NO_HOOKS), *switch)
    _reset_submodules(checkout, "-ffdx" if fresh else "-ffd")
    _remove_changes(checkout)
    return checkout


def tidy(caller: Caller, checkout: Checkout) -> list[str]:
    """Undo what a run changed, and return the tracked files among that. Ignored files stay."""
    edited = _remove_changes(checkout)
    if edited:
        with suppress(Failed):
            _reset_submodules(checkout, "-ffd")
    if workspace := workspaces.at(caller.db, caller.repo.key, checkout.path):
        head = git.text(checkout.path, "rev-parse", "HEAD")
        workspaces.move_base(caller.db, workspace, head)
    with open(f"{checkout.git_dir}/{_TIDIED}", "w"):
        pass
    return edited


def _remove_changes(checkout: Checkout) -> list[str]:
    left = snapshots.changes(checkout)
    if edited := [change.path for change in left if change.tracked]:
        working_files.whole(checkout.path, "reset", "-q", "--hard", "--no-recurse-submodules")
    for change in left:
        if not change.tracked and not change.repository:
            with suppress(OSError):
                os.unlink(path := os.path.join(checkout.path, change.path))
                os.removedirs(os.path.dirname(path))
        elif not change.tracked:
            git.run(checkout.path, "--literal-pathspecs", "clean", "-qffd", "--", change.path)
    return edited


def _remove_untracked(checkout: Checkout) -> None:
    """Delete all that set-up and tests made, ignored or not: an old build could pass for a new."""
    if git.run(checkout.path, "clean", "-qffdx", check=False).returncode:
        for folder, below, _ in os.walk(checkout.path):  # Go makes its module cache read-only.
            for path in (f"{folder}/{name}" for name in below):
                if not os.path.islink(path):
                    with suppress(OSError):
                        os.chmod(path, os.stat(path).st_mode | 0o700)
        git.run(checkout.path, "clean", "-qffdx")
    template_files.forget(checkout)
    with suppress(FileNotFoundError):
        for overlay in os.scandir(f"{checkout.git_dir}/{overlays.FOLDER}"):
            if overlays.has_packages(overlay.path):
                shutil.rmtree(overlay.path)


def _reset_submodules(checkout: Checkout, clean_flags: str) -> None:
    if not os.path.exists(f"{checkout.path}/.gitmodules"):
        return
    submodule = (*NO_HOOKS, "submodule", "--quiet")
    try:
        git.run(checkout.path, *submodule, "update", "--init", "--recursive", "--force")
    except git.GitError as error:
        if error.disk_is_full:
            raise
        raise Failed(f"its submodules could not be checked out ({error})") from None
    git.run(checkout.path, *submodule, "foreach", "--recursive", f"git clean -q {clean_flags}")


def _save_what_was_left(caller: Caller, workspace: Workspace, checkout: Checkout) -> bool:
    """Save what someone changed while looking into a failure. Returns whether git saw any of it."""
    changes = snapshots.changes(checkout)
    is_touched = bool(changes) or git.commit(checkout.path, "HEAD") != workspace.base
    saved = [snapshots.save(checkout, workspace.name)] if is_touched else []
    for change in changes:
        if change.repository and change.tracked:
            inner = repos.at(f"{checkout.path}/{change.path}")
            saved += [f"{snapshots.save(inner, workspace.name)} in {change.path}"] if inner else []
    if os.path.exists(stamp := f"{checkout.git_dir}/{_TIDIED}"):
        aside = f"{runs.logs(caller)}/{workspace.name}-files-{time.time_ns() // 1000}"
        nested = [change.path for change in changes if change.repository and not change.tracked]
        for path in _made_since(checkout, os.stat(stamp).st_mtime_ns, nested):
            copy = aside + path.removeprefix(checkout.path)
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            shutil.copy2(path, copy)
        saved += [aside] * os.path.exists(aside)
        os.unlink(stamp)
        # Without the stamp the last run was cut off, and what it left is no news to anyone.
        if saved:
            log.say(f"what you changed in {workspace.name} is saved as {' and '.join(saved)}.")
    return is_touched


def _made_since(checkout: Checkout, since: int, nested: list[str]) -> Iterator[str]:
    """Yield the files written after SINCE that are ignored, or in the repositories NESTED."""
    ignored = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    paths = (*git.fields(checkout.path, *ignored), *nested)
    pending = [f"{checkout.path}/{path.rstrip('/')}" for path in paths]
    while pending:
        if os.path.islink(path := pending.pop()) or caches.is_cache(path):
            continue
        if os.path.isdir(path):
            with suppress(PermissionError):
                pending += (f"{path}/{name}" for name in os.listdir(path))
        elif os.path.isfile(path) and os.stat(path).st_ctime_ns > since:
            yield path


def _find(caller: Caller, name: str) -> tuple[Workspace, Checkout] | None:
    workspace = workspaces.find(caller.db, caller.repo.key, name)
    if workspace and workspace.is_open and not workspace.step and workspace.checkout:
        return workspace, workspace.checkout
    return None


def _create(caller: Caller, name: str, target: str, commit: str) -> tuple[Workspace, Checkout]:
    root = caller.repo.root
    stale = workspaces.find(caller.db, caller.repo.key, name)
    # The pcc-session that a killed `land` started may still be making it.
    while stale and stale.step_by and processes.is_alive(stale.step_by):
        time.sleep(0.05)
        stale = workspaces.by_id(caller.db, stale.id)
    if stale and stale.ended_at is None and not os.path.lexists(stale.path):
        _SESSION.ask("discard", stale.id, directory=root)
    if not stale and git.commit(caller.repo.key, f"refs/heads/{name}"):
        raise PccError(
            f"tests run in a workspace named {name}, and a branch has that name. "
            "Rename or delete the branch, with its worktree if it has one."
        )
    if not _find(caller, name):
        where = ("--scratch", name, "--base", commit, "--target", target)
        _SESSION.records("create", *where, "--no-setup", directory=root)
    if found := _find(caller, name):
        return found
    raise PccError(f"cannot make the workspace {name}. Run `pcc cleanup`.")


def _let_the_second_pass(checkout: Checkout) -> None:
    """Wait out the second of the last checkout.

    Python's bytecode, among other caches, takes a file of equal size and second as unchanged.
    """
    with suppress(FileNotFoundError):
        next_second = int(os.stat(f"{checkout.git_dir}/index").st_mtime) + 1.02
        time.sleep(min(max(next_second - time.time(), 0), 1.02))
