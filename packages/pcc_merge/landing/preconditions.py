"""What keeps a workspace from landing, and committing the work that it has not."""

import shlex

from pcc_common.caller import Caller
from pcc_common.errors import Refused
from pcc_common.state import event_kinds, events
from pcc_common.state.workspaces import Workspace
from pcc_common.system import locks, log
from pcc_common.tools import Sibling
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import leaks, merged, snapshots, template_files
from pcc_merge import history, occupants, working_files
from pcc_merge.history import Past
from pcc_merge.landing.outcomes import Options
from pcc_merge.memory_repo import nul_separated, workbench

_CLAIM = Sibling("claim", used_by=__name__)


def require_accepted(workspace: Workspace, options: Options) -> None:
    if workspace.hold and not options.accept:
        raise Refused(f"{workspace.hold.rstrip('.')}. Look at its work, then land with --accept.")


def require_own_commits(caller: Caller, past: Past, target: str, onto: str) -> None:
    if past.carried:
        listing = ("rev-list", "--count", past.carried, "--not", onto, *past.landed)
        count = int(git.text(caller.repo.key, *listing))
        raise Refused(
            f"it would carry along {count} commit{'s' * (count != 1)} from before its base that "
            f"{target} lacks. Land that work first, or leave it out by running "
            f"`git rebase --onto {shlex.quote(target)} {past.carried[:10]}` in it."
        )


def require_nothing_undone(
    caller: Caller, workspace: Workspace, tip: str, target: str, onto: str
) -> None:
    """An agent may have rebased onto another's landing before that was taken back."""
    found = events.of_kind(caller.db, workspace.repo, event_kinds.LANDING_UNDONE)
    undone = [event for event in found if event.address != workspace.id]
    commits = history.ahead(workspace.repo, tip, onto) if undone else set()
    for event in undone:
        commit = event.data.get("commit", "")
        if commit in commits and not merged.find(caller.repo, commit, onto):
            raise Refused(
                f"it would bring back {event.data['name']}, whose landing was undone. Land that "
                f"first, or run `git rebase --onto {shlex.quote(target)} {commit[:10]}` in it."
            )


def require_unclaimed(caller: Caller, workspace: Workspace, paths: list[str]) -> None:
    check = ("check", "--session", workspace.id, "-z", "-")
    held = _CLAIM.records(*check, directory=workspace.path, stdin=nul_separated(paths))
    if exclusive := [claim for claim in held if claim["mode"] == "exclusive"]:
        holders = log.listed(claim["holder"] for claim in exclusive)
        raise Refused(
            f"{holders} holds an exclusive claim on {log.listed(c['path'] for c in exclusive)}. "
            "Land again once that is released."
        )


def uncommitted(caller: Caller, checkout: Checkout, options: Options) -> list[snapshots.Change]:
    """The work that --commit is to include."""
    if work := snapshots.changes(checkout):
        occupants.require_merged(checkout)
    templates = template_files.unchanged(checkout, (change.path for change in work))
    work = [change for change in work if change.path not in templates]
    leaks.require_none(checkout, (change.path for change in work))
    if work and options.commit is None:
        raise Refused(
            f"it has uncommitted work in {log.listed(change.path for change in work)}. "
            "Commit that, or land with --commit MESSAGE."
        )
    if nested := [c.path for c in work if c.repository and not _is_at_a_commit(checkout, c)]:
        raise Refused(
            f"{log.listed(nested)} is a repository of its own, whose work cannot be committed "
            "from outside. Commit it there, or ignore it."
        )
    if work:
        occupants.require_no_others(caller, checkout)
    return work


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
    """What `commit` would make, on no branch."""
    tree = snapshots.tree(checkout, work)
    before = working_files.replaced(checkout.path, tip, tree)
    templates = {path: before[path] for path in template_files.unchanged(checkout, before)}
    with workbench(checkout.repo, keep_objects=True) as bench:
        return snapshots.commit(checkout.path, bench.edited(tree, templates), [tip], why)


def _unstage(caller: Caller, workspace: Workspace, checkout: Checkout, saved: str) -> None:
    """While the hooks ran, a session may have started here and staged work of its own."""
    with locks.hold("repo", caller.repo.key):
        if not occupants.others(caller, checkout):
            snapshots.save(checkout, workspace.name)
            working_files.set_index(checkout, f"{saved}^2")


def _is_at_a_commit(checkout: Checkout, change: snapshots.Change) -> bool:
    inside = f"{checkout.path}/{change.path}"
    return change.tracked and not git.ask(inside, "status", "--porcelain", "-unormal")
