"""Putting a rebase that was worked out in memory into its checkout, whole or not at all.

The files change first, then the index, then the branch. Until the branch has moved, a switch that
was cut off is rolled back; from then on it is finished.
"""

import os
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.errors import PccError, Refused
from pcc_common.state import workspaces
from pcc_common.system import locks, log
from pcc_common.vcs import git, repos
from pcc_common.vcs.repos import Checkout
from pcc_common.work import filters, snapshots
from pcc_merge import occupants, tables, working_files
from pcc_merge.memory_repo import nul_separated, workbench


class State(NamedTuple):
    """A checkout: its commit, and the trees of its index and of its files."""

    head: str
    staged: str
    files: str


class Intent(NamedTuple):
    id: str
    repo: str
    path: str
    branch: str | None
    saved: str
    old: str
    new: str
    files: str
    workspace: str | None
    base: str | None
    target: str | None
    """The last two are the workspace's, once the branch has moved."""


def apply(
    caller: Caller, checkout: Checkout, old: State, new: State, aim: dict[str, str]
) -> snapshots.Snapshot:
    """Save the checkout, and take it from OLD to NEW. AIM is the last three fields of `Intent`."""
    with locks.hold("repo", caller.repo.key):
        occupants.require_no_others(caller, checkout)
        occupants.require_at_rest(checkout)
        if lock := working_files.wait_for_index(checkout.path):
            raise Refused(f"{lock} exists. Remove it if no git is running.")
        saved = snapshots.take(checkout, label(caller, checkout))
        if _saved_state(checkout, saved.ref)._replace(files=saved.cleaned) != old:
            raise Refused("it changed while the rebase was being worked out. Rebase again.")
        planned = git.fields(checkout.path, "diff-files", "-z", "--name-only", "--diff-filter=A")
        intent = Intent(
            *(checkout.git_dir, caller.repo.key, checkout.path, checkout.branch),
            *(saved.ref, old.head, new.head, new.files),
            *(aim.get("workspace"), aim.get("base"), aim.get("target")),
        )
        tables.of(caller).insert("rebase_intents", intent._asdict())
        try:
            # git calls a file whose size has changed modified, even if its filter hides that.
            if old.files != old.staged or saved.unfiltered:
                working_files.stage(checkout, snapshots.changes(checkout))
            working_files.shift(checkout, old.files, new.files)
            if new.staged != new.files:
                working_files.set_index(checkout, new.staged)
            move = ("update-ref", "-m", f"pcc rebase: onto {new.head}", "HEAD", new.head, old.head)
            working_files.whole(checkout.path, *move)
        except git.GitError as error:
            raise Refused(f"its checkout could not be changed: {error}") from None
        finally:
            _conclude(caller, intent)
            _plan_to_add(checkout, planned)
    return saved


def recover(caller: Caller, own: Checkout | None = None) -> None:
    """Finish or roll back the switches that were cut off, but in no live checkout except OWN."""
    query = f"SELECT {', '.join(Intent._fields)} FROM rebase_intents WHERE repo = ?"
    if not tables.of(caller).execute(query, [caller.repo.key]).fetchone():
        return
    # A switch holds this lock for as long as its intent stands, so what is left is a dead one's.
    with locks.hold("repo", caller.repo.key):
        for intent in map(Intent._make, caller.db.execute(query, [caller.repo.key]).fetchall()):
            checkout = _checkout_of(caller, intent)
            who = occupants.others if own and own.path == intent.path else occupants.of
            if checkout and (who(caller, checkout) or checkout.operation):
                continue
            try:
                outcome = _conclude(caller, intent)
            except PccError as error:
                outcome = f"cannot be rolled back yet: {str(error).rstrip('.')}"
            log.say(
                f"a rebase of {intent.path} was cut off, and {outcome}. "
                f"{intent.saved} holds it as it was."
            )


def require_whole(caller: Caller, checkout: Checkout) -> None:
    query = "SELECT saved FROM rebase_intents WHERE id = ?"
    if row := tables.of(caller).execute(query, [checkout.git_dir]).fetchone():
        raise Refused(
            f"a rebase of it is unfinished; {row[0]} holds it. Run `pcc merge rebase` in it."
        )


def label(caller: Caller, checkout: Checkout) -> str:
    """Return the name under which the checkout's state is saved."""
    workspace = workspaces.at(caller.db, caller.repo.key, checkout.path)
    return workspace.name if workspace else checkout.branch or "detached"


def _conclude(caller: Caller, intent: Intent) -> str:
    checkout = _checkout_of(caller, intent)
    head = git.commit(intent.path, "HEAD") if checkout else None
    outcome = "it has been changed since"
    if checkout and head == intent.old and checkout.branch == intent.branch:
        snapshots.save(checkout, label(caller, checkout))
        _roll_back(checkout, intent)
        outcome = "is now rolled back"
    elif head and git.is_ancestor(intent.repo, intent.new, head):
        outcome = "is now finished"
        workspace = workspaces.by_id(caller.db, intent.workspace or "")
        if workspace and intent.base and intent.target:
            with caller.db.transaction():
                workspaces.move_base(caller.db, workspace, intent.base)
                workspaces.retarget(caller.db, workspace, intent.target)
    caller.db.execute("DELETE FROM rebase_intents WHERE id = ?", [intent.id])
    return outcome


def _checkout_of(caller: Caller, intent: Intent) -> Checkout | None:
    """Return the intent's checkout, unless it is gone or a later workspace has taken its path."""
    checkout, there = repos.at(intent.path), workspaces.at(caller.db, intent.repo, intent.path)
    is_same = not intent.workspace or (there and there.id == intent.workspace)
    return checkout if is_same and checkout and checkout.git_dir == intent.id else None


def _roll_back(checkout: Checkout, intent: Intent) -> None:
    """Put back each file that the switch wrote. One that was edited since keeps the edit."""
    top = checkout.path
    old = _saved_state(checkout, intent.saved)
    before = working_files.replaced(top, old.files, intent.files)
    on_disk = {path for path in before if snapshots.is_file(checkout, path)}
    # What was saved unfiltered differs from both trees, though the switch may not have written it.
    regular = [path for path in on_disk if not os.path.islink(os.path.join(top, path))]
    for path, blob in filters.hash_unfiltered(checkout, regular).items():
        is_executable = bool(os.stat(os.path.join(top, path)).st_mode & 0o100)
        if before[path] == ("100755" if is_executable else "100644", blob):
            del before[path]
    on_disk &= before.keys()
    # git's switch does not reach into submodules.
    files = (path for path, entry in before.items() if not entry.is_submodule)
    working_files.stage(checkout, [snapshots.Change(path, False, True, False) for path in files])
    now = git.text(top, "write-tree")
    differing = git.changed(top, intent.files, now).keys()
    # A file that is missing or empty was caught between git's unlink and its write.
    edited = {path for path in differing & on_disk if os.lstat(os.path.join(top, path)).st_size}
    with workbench(checkout.repo, keep_objects=True) as bench:
        back = {path: entry for path, entry in before.items() if path not in edited}
        working_files.shift(checkout, now, bench.edited(now, back))
    working_files.set_index(checkout, old.staged)


def _saved_state(checkout: Checkout, saved: str) -> State:
    parts = (f"{saved}^1", f"{saved}^2^{{tree}}", f"{saved}^{{tree}}")
    return State(*git.text(checkout.path, "rev-parse", *parts).split())


def _plan_to_add(checkout: Checkout, paths: list[str]) -> None:
    """Mark PATHS with `git add --intent-to-add` again, as no tree holds that mark."""
    if paths:
        add = ("--literal-pathspecs", "add", "-Nf", "--pathspec-from-file=-", "--pathspec-file-nul")
        git.run(checkout.path, *add, stdin=nul_separated(paths), check=False)
