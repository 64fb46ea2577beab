"""What keeps a workspace from landing, and committing the work that it has not."""

import shlex
from collections.abc import Mapping
from functools import cached_property

from pcc_common.caller import Caller
from pcc_common.errors import Refused
from pcc_common.state import holds
from pcc_common.state.workspaces import Workspace
from pcc_common.system import locks, log, wording
from pcc_common.tools import Sibling
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import leaks, merged, snapshots, template_files
from pcc_merge import history, occupants, working_files, workspace_lookup
from pcc_merge.history import Past
from pcc_merge.landing import attempts, ledger
from pcc_merge.landing.outcomes import Options
from pcc_merge.memory_repo import nul_separated, workbench
from pcc_merge.results import BLOCKED

_CLAIM = Sibling("claim", used_by=__name__)


def require_accepted(workspace: Workspace, options: Options) -> None:
    if (hold := workspace.held) and hold.is_under_way:
        raise Refused(f"{hold.text}. {holds.waiting_advice(workspace.name)}", code="held")
    if workspace.hold and not options.accept:
        way_out = "Look at its work, then land with --accept."
        raise Refused(f"{workspace.hold.rstrip('.')}. {way_out}", code="held")


def require_shown(
    checkout: Checkout, tip: str, work: list[snapshots.Change], at: str | None
) -> None:
    """Refuse a workspace that holds more than AT: `COMMIT`, or `COMMIT+TREE` from a diff."""
    if at is None:
        return
    name, _, tree = at.partition("+")
    shown = git.commit(checkout.path, name)
    if shown and tree:
        is_same = _adds_only(checkout, tip, work, shown, tree)
    else:
        is_same = shown == tip and not work
    if not is_same:
        raise Refused("it has changed since it was shown. Look at its work again.", code="changed")


def _adds_only(
    checkout: Checkout, tip: str, work: list[snapshots.Change], shown: str, tree: str
) -> bool:
    """Return whether each file that differs from the commit SHOWN is as TREE has it."""
    top = checkout.path
    known = git.ask(top, "rev-parse", "-q", "--verify", "--end-of-options", f"{tree}^{{tree}}")
    # An earlier try may have committed that work.
    if not known or shown not in (tip, git.commit(top, f"{tip}^")):
        return False
    now = snapshots.tree(checkout, work)
    return not git.changed(top, shown, now).keys() & git.changed(top, known, now).keys()


def require_own_commits(caller: Caller, past: Past, target: str, onto: str) -> None:
    """Refuse to carry along another's commits, unless this work may be what they need to land."""
    if past.carried and not _has_failed_to_land(caller, past.carried, target):
        listing = ("rev-list", "--count", past.carried, "--not", onto, *past.landed)
        count = wording.counted(int(git.text(caller.repo.key, *listing)), "commit")
        raise Refused(
            f"it would carry along {count} from before its base that {target} lacks. Land that "
            "work first, land both with --carry, or leave it out by running "
            f"`git rebase --onto {shlex.quote(target)} {past.carried[:10]}` in it.",
            code="carries",
        )


def _has_failed_to_land(caller: Caller, commit: str, target: str) -> bool:
    """Return whether someone tried to land COMMIT, and only its content was found at fault."""
    for workspace in workspace_lookup.with_work(caller):
        last = None if workspace.hold else attempts.latest(caller, workspace)
        is_it = last and last.has_failed and (last.tip, last.target) == (commit, target)
        if last and is_it and (last.status != BLOCKED or last.findings):
            return True
    return False


def require_nothing_undone(
    caller: Caller, workspace: Workspace, tip: str, target: str, onto: str
) -> None:
    """Refuse work that was rebased onto another's landing before that was undone."""
    undone = sorted(row for row in ledger.undone(caller) if row.workspace != workspace.id)
    commits = history.ahead(workspace.repo, tip, onto) if undone else set()
    for _, name, commit in undone:
        if commit in commits and not merged.find(caller.repo, commit, onto):
            raise Refused(
                f"it would bring back {name}, whose landing was undone. Land that first, "
                f"or run `git rebase --onto {shlex.quote(target)} {commit[:10]}` in it.",
                code="carries",
            )


def require_no_template_files(
    checkout: Checkout, changes: Mapping[str, str], options: Options
) -> None:
    added = [path for path, how in changes.items() if how == "A"]
    if not options.accept and (unfit := template_files.unfit_to_land(checkout, added)):
        raise Refused(
            f"it commits {log.listed(unfit)}, which set-up copied or linked into it. Take that "
            "out of its commits and add it to .gitignore, or land with --accept.",
            code="template_files",
        )


class Claims:
    """One look at the exclusive claims, for as many workspaces as COUNT."""

    def __init__(self, caller: Caller, count: int) -> None:
        self._caller, self._count = caller, count

    @cached_property
    def _may_be_exclusive(self) -> bool:
        """Ask once for a batch, which saves a process for each workspace if nothing is claimed."""
        if self._count == 1:
            return True
        listed = _CLAIM.records("list", directory=self._caller.repo.root)
        return any(claim["mode"] == "exclusive" for claim in listed)

    def require_free(self, workspace: Workspace, paths: list[str]) -> None:
        if not self._may_be_exclusive:
            return
        check = ("check", "--session", workspace.id, "-z", "-")
        held = _CLAIM.records(*check, directory=workspace.path, stdin=nul_separated(paths))
        if exclusive := [claim for claim in held if claim["mode"] == "exclusive"]:
            holders = log.listed(claim["holder"] for claim in exclusive)
            claimed = log.listed(claim["path"] for claim in exclusive)
            raise Refused(
                f"{holders} holds an exclusive claim on {claimed}. "
                "Land again once that is released.",
                code="claimed",
            )


def read_checkout(checkout: Checkout) -> tuple[str, list[snapshots.Change]]:
    """Return its HEAD and its uncommitted work, less the template's files."""
    status = git.fields(checkout.path, *snapshots.STATUS, "--branch", "--no-ahead-behind")
    if work := snapshots.changes(checkout, status):
        occupants.require_merged(checkout)
    templates = template_files.unchanged(checkout, (change.path for change in work))
    tip = status[0].removeprefix("# branch.oid ")
    if tip == "(initial)":
        raise Refused("it is on a branch that has no commit. Switch it back to its own.")
    return tip, [change for change in work if change.path not in templates]


def require_committable(
    caller: Caller, checkout: Checkout, work: list[snapshots.Change], options: Options
) -> None:
    """Refuse uncommitted WORK, unless --commit was given and can take all of it."""
    leaks.require_none(checkout, (change.path for change in work))
    is_occupied = bool(work and occupants.others(caller, checkout))
    if is_occupied or (work and options.commit is None):
        way_out = (
            "Have its agent commit that, or land with --commit MESSAGE once the agent has ended."
            if is_occupied
            else "Commit that, or land with --commit MESSAGE."
        )
        paths = log.listed(change.path for change in work)
        raise Refused(f"it has uncommitted work in {paths}. {way_out}", code="uncommitted")
    if nested := [c.path for c in work if c.repository and not _is_at_a_commit(checkout, c)]:
        raise Refused(
            f"{log.listed(nested)} is a repository of its own, whose work cannot be committed "
            "from outside. Commit it there, or ignore it."
        )


def commit(
    caller: Caller, workspace: Workspace, checkout: Checkout, work: list[snapshots.Change], why: str
) -> str:
    top = checkout.path
    with locks.hold("repo", caller.repo.key):
        occupants.require_no_others(caller, checkout)
        saved = snapshots.save(checkout, workspace.name)
        working_files.stage(checkout, work)
        # The agent may have staged them with `git add -A`.
        if templates := template_files.unchanged(checkout):
            reset = ("--literal-pathspecs", "reset", "-q", "--pathspec-from-file=-")
            working_files.whole(top, *reset, "--pathspec-file-nul", stdin=nul_separated(templates))
    # Outside the lock: the user's hooks may be slow, or run pcc.
    if git.ask(top, "diff-index", "--cached", "--quiet", "HEAD") is None:
        try:
            git.run(top, "commit", "-q", "-m", why)
        except git.GitError as error:
            _unstage(caller, workspace, checkout, saved)
            raise Refused(f"its work could not be committed: {error}") from None
    return git.text(top, "rev-parse", "HEAD")


def pretend_commit(checkout: Checkout, work: list[snapshots.Change], tip: str, why: str) -> str:
    """Return the commit that `commit` would make, on no branch."""
    tree = snapshots.tree(checkout, work)
    before = working_files.replaced(checkout.path, tip, tree)
    templates = {path: before[path] for path in template_files.unchanged(checkout, before)}
    with workbench(checkout.repo, keep_objects=True) as bench:
        return snapshots.commit(checkout.path, bench.edited(tree, templates), [tip], why)


def _unstage(caller: Caller, workspace: Workspace, checkout: Checkout, saved: str) -> None:
    """Put the index back, unless a session started here while the hooks ran."""
    with locks.hold("repo", caller.repo.key):
        if not occupants.others(caller, checkout):
            snapshots.save(checkout, workspace.name)
            working_files.set_index(checkout, f"{saved}^2")


def _is_at_a_commit(checkout: Checkout, change: snapshots.Change) -> bool:
    inside = f"{checkout.path}/{change.path}"
    return change.tracked and not git.ask(inside, "status", "--porcelain", "-unormal")
