"""Worktrees and branches that pcc did not make, described as workspaces that the store lacks."""

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress

from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.state import sessions, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git, repos
from pcc_common.vcs.repos import Checkout
from pcc_common.work import branches, merged
from pcc_session.checkout import measuring, worktrees
from pcc_session.registry import names
from pcc_session.workspace import creation


def with_work(caller: Caller) -> list[tuple[Workspace, measuring.Measure]]:
    """Return the worktrees that hold work and no session. A session has a listing of its own."""
    occupied = {session.path for session in sessions.live(caller.db, caller.repo.key)}
    found = []
    with suppress(UsageError):  # With no default branch, there is nothing to compare them with.
        found = [w for w in _worktrees(caller) if w.path not in occupied and w.branch != w.target]
    if not found:
        return []
    tips = set(branches.tips(caller.repo, found[0].target).values())
    measured = zip(found, measuring.measure_all(caller, found), strict=True)
    return [
        (w._replace(base=git.ask(w.path, "merge-base", "HEAD", *tips) or m.tip or ""), m)
        for w, m in measured
        if m.dirty or (m.ahead and not _is_merged(caller, m, tips))
    ]


def named(caller: Caller, name: str) -> Workspace | None:
    """Find a worktree by its name, branch, folder or session; else a branch, which has no path."""
    repo = caller.repo
    session = sessions.find(caller.db, repo.key, name)
    paths = (os.path.realpath(os.path.join(caller.directory, name)), session and session.path)
    others = list(_worktrees(caller))
    matching = [w for w in others if name in (w.name, w.id, w.branch)]
    matching += [w for w in others if w.path in paths or os.path.basename(w.path) == name]
    if matching:
        found = matching[0]
        tip = git.commit(found.path, "HEAD")
    elif tip := _tip_of_branch(caller, name):
        target = creation.usual_target(caller)
        found = _described(caller, _free_name(caller, name, set()), "", name, target)
    if not tip:
        return None
    if found.branch == found.target:
        raise UsageError(f"{name} is the branch that work lands on. Name a workspace or another.")
    return found._replace(base=creation.fork_point(repo, tip, found.target), tip=tip)


def _tip_of_branch(caller: Caller, name: str) -> str | None:
    """Return the commit of a local branch, or of one that was only fetched."""
    refs = (*branches.Remotes(caller.repo).refs_of(name), f"refs/remotes/{name}")
    tips = (git.ask(caller.repo.key, "show-ref", "--verify", "--hash", ref) for ref in refs)
    return next(filter(None, tips), None)


def _worktrees(caller: Caller) -> Iterator[Workspace]:
    key, taken, target = caller.repo.key, set[str](), None
    ours = {w.path for w in workspaces.select(caller.db, "repo = ? AND ended_at IS NULL", key)}
    for entry in sorted(worktrees.entries(key)):
        if os.path.exists(f"{entry}/{worktrees.MARK}"):
            continue
        checkout = repos.at(worktrees.folder_of(entry))
        if checkout and checkout.git_dir == entry and checkout.path not in ours:
            target = target or creation.usual_target(caller)
            yield _of_worktree(caller, checkout, target, taken)


def _of_worktree(caller: Caller, checkout: Checkout, target: str, taken: set[str]) -> Workspace:
    name = _free_name(caller, os.path.basename(checkout.path), taken)
    found = _described(caller, name, checkout.path, checkout.branch or "", target)
    return found._replace(created_at=os.stat(f"{checkout.git_dir}/gitdir").st_mtime)


def _free_name(caller: Caller, like: str, taken: set[str]) -> str:
    """Return a name that is the same each time. One that is a session's would hide that."""

    def objection(name: str) -> str | None:
        return name if name in taken else names.in_use(caller.db, caller.repo, name)

    is_kept = names.is_valid(like) and not objection(like)
    name = like if is_kept else names.choose(None, objection, like)
    taken.add(name)
    return name


def _described(caller: Caller, name: str, path: str, branch: str, target: str) -> Workspace:
    """A landing that rebased its commits is known only from the workspace that it was then."""
    same = "repo = ? AND (path = ? OR (branch = ? AND branch != '')) AND landed_tip IS NOT NULL"
    landed = workspaces.select(caller.db, same, caller.repo.key, path, branch)
    return Workspace(
        id=f"found-{zlib.crc32(os.fsencode(path or branch)):08x}",
        repo=caller.repo.key,
        name=name,
        path=path,
        branch=branch,
        target=target,
        base="",
        state=workspaces.PARKED,
        kept=True,
        created_at=0,
        reason=workspaces.FOUND,
        landed_tip=landed[-1].landed_tip if landed else None,
        landed_commit=landed[-1].landed_commit if landed else None,
        borrowed=workspaces.WORKTREE if path else workspaces.COMMITS,
    )


def _is_merged(caller: Caller, measure: measuring.Measure, targets: set[str]) -> bool:
    """Whether its commits reached the target in another form, as by a squashed pull request."""
    if not measure.tip or not measure.behind:
        return False
    return any(merged.find(caller.repo, measure.tip, target) for target in targets)
