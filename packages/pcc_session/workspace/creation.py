"""Making a workspace: recorded first, so that one cut off half-way is rolled back."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.errors import PccError, Refused, UsageError
from pcc_common.settings import shared
from pcc_common.state import store, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import files, locks, log, processes
from pcc_common.vcs import git, repos
from pcc_common.vcs.repos import Checkout, Repo
from pcc_common.work import branches
from pcc_session import settings
from pcc_session.checkout import worktrees
from pcc_session.registry import names

CREATING = "creating"


class Wish(NamedTuple):
    """What the user asked of a new workspace."""

    name: str | None = None
    base: str | None = None
    target: str | None = None
    like: str | None = None
    kept: bool = False
    set_up: bool = True
    branch: str | None = None
    """A local branch to continue, in place of a new one. See `continuing`."""


def continuing(caller: Caller, wish: Wish, branch: str | None, pr: str | None) -> Wish:
    """Return WISH with the branch that --branch or --pr names, which is fetched if need be."""
    if branch is None and pr is None:
        return wish
    if [wish.base, branch, pr].count(None) < 2:
        raise UsageError("--base, --branch and --pr each say where to start. Give one.")
    from pcc_session.workspace import existing_branches

    if pr is None:
        local, target = existing_branches.of_name(caller.repo, branch or ""), None
    elif pr.removeprefix("#").isdecimal():
        local, target = existing_branches.of_pull(caller.repo, int(pr.removeprefix("#")))
    else:
        raise UsageError(f"--pr takes a pull request's number, as in --pr 12, not {pr!r}.")
    target = wish.target if wish.target is not None else target or usual_target(caller)
    if local == target:
        raise UsageError(
            f"{local} is the branch that work lands on. To start from it, give --base {local}."
        )
    return wish._replace(
        branch=local, target=target, like=None if wish.name else wish.like or local
    )


def usual_target(caller: Caller) -> str:
    """Return where work lands that was not started from this checkout."""
    return caller.config.get(shared.TARGET) or branches.default(caller.repo, caller.config)


def fork_point(repo: Repo, tip: str, target: str) -> str:
    """Return the commit at which TIP left TARGET."""
    targets = branches.tips(repo, target).values()
    if targets and (found := git.ask(repo.key, "merge-base", tip, *targets)):
        return found
    raise UsageError(f"{tip[:10]} has no history in common with {target}, so it cannot land there.")


def holder_of(caller: Caller, branch: str) -> Checkout | None:
    """Return the checkout that has BRANCH. git lets only one have it."""
    return next((c for c in repos.checkouts(caller.repo) if c.branch == branch), None)


def plan(caller: Caller, wish: Wish) -> Workspace:
    """Return a workspace with no name or path yet. Bad input is refused before any change."""
    for setting in (
        shared.COPY_FILES,
        shared.POST_CREATE,
        settings.PRE_REMOVE,
        settings.FIRST_PORT,
        settings.SPARES,
    ):
        caller.config.get(setting)
    inside = workspaces.at(caller.db, caller.repo.key, caller.checkout.path)
    start = _base(caller, f"refs/heads/{wish.branch}" if wish.branch else wish.base, inside)
    target = _target(caller, wish, inside)
    return Workspace(
        id=store.new_id("w"),
        repo=caller.repo.key,
        name="",
        path="",
        branch=wish.branch or "",
        target=target,
        base=fork_point(caller.repo, start, target) if wish.branch else start,
        state=workspaces.PARKED,
        kept=wish.kept,
        created_at=time.time(),
        step=CREATING,
        step_by=processes.myself(),
        parent=_parent(caller, wish.base),
        borrowed=workspaces.BRANCH if wish.branch else None,
    )


def build(caller: Caller, workspace: Workspace, wish: Wish) -> Workspace:
    db, repo, folder = caller.db, caller.repo, root(caller)

    def objection(name: str) -> str | None:
        return (
            names.in_use(db, repo, name)
            or (
                None if workspace.borrowed else names.unfit_for_branch(repo, name, workspace.target)
            )
            or in_the_way(name)
        )

    def in_the_way(name: str) -> str | None:
        path = os.path.join(folder, name)
        if wish.name and workspaces.at(db, repo.key, path):
            return None  # A renamed workspace kept its folder: `free_path` goes beside it.
        return f"{path} exists. Move it, or choose another name." if os.path.lexists(path) else None

    with locks.hold("repo", repo.key):
        name = names.choose(wish.name, objection, wish.like)
        if wish.branch and (holder := holder_of(caller, wish.branch)):
            raise Refused(
                f"{wish.branch} is checked out in {holder.path}. Work on it there.", code="occupied"
            )
        branch = workspace.branch or name
        workspace = workspace._replace(name=name, branch=branch, path=free_path(caller, name))
        _prepare_root(caller, folder)
        db.insert("workspaces", workspace._asdict())
        checkout = worktrees.add(repo, workspace, *_what_to_check_out(workspace, wish))
    head = git.commit(checkout.path, "HEAD") if workspace.borrowed else None
    worktrees.fill(checkout, head or workspace.base)
    return workspace


def _what_to_check_out(workspace: Workspace, wish: Wish) -> tuple[str, ...]:
    if wish.branch:
        return (wish.branch,)
    if workspace.state == workspaces.SPARE or workspace.borrowed:
        return ("--detach", wish.base or workspace.base)
    # --no-track: tracking writes .git/config, whose lock fails launches that come together.
    return ("--no-track", "-b", workspace.branch, workspace.base)


@contextmanager
def rolled_back_on_failure(caller: Caller, workspace_id: str) -> Iterator[None]:
    try:
        yield
    except BaseException:
        from pcc_session.removal import removal

        try:
            if (unfinished := workspaces.by_id(caller.db, workspace_id)) and unfinished.step:
                removal.remove(caller.db, unfinished, removal.UNFINISHED)
        except Exception as error:  # The first error is the one to show. The next command retries.
            log.fault("roll-back", error)
        raise


def root(caller: Caller) -> str:
    """Return the folder that holds this repository's workspaces."""
    main = caller.repo.root
    name = os.path.basename(main).removesuffix(".git")
    chosen = caller.config.get(settings.ROOT) or "../{repo}-worktrees"
    folder = os.path.realpath(
        os.path.join(main, os.path.expanduser(chosen.replace("{repo}", name)))
    )
    if folder == main or files.is_within(folder, caller.repo.key):
        raise UsageError(
            f"worktree.root cannot be {folder}. Give workspaces a folder of their own."
        )
    return folder


def free_path(caller: Caller, name: str) -> str:
    """Return a path that no file, workspace or worktree that git remembers has."""
    entries = worktrees.entries(caller.repo.key)
    known = {worktrees.folder_of(e) for e in entries if os.path.basename(e).startswith(name)}
    first = path = os.path.join(root(caller), name)
    number = 1
    while os.path.lexists(path) or path in known or workspaces.at(caller.db, caller.repo.key, path):
        number += 1
        path = f"{first}-{number}"
    return path


def check_target(caller: Caller, branch: str) -> None:
    if not branch or not branches.tips(caller.repo, branch):
        raise UsageError(f"there is no branch named {branch!r} to land on. Name a local branch.")


def _prepare_root(caller: Caller, folder: str) -> None:
    repo = caller.repo
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise PccError(
            f"cannot make {folder}: {error.strerror}. Set worktree.root to a folder you can write."
        ) from None
    # Inside a checkout (ours, or a submodule's parent) workspaces would show as untracked files.
    if not os.listdir(folder) and repos.find(folder):
        files.replace(os.path.join(folder, ".gitignore"), b"*\n")
    if caller.checkout.is_main and repos.known_as(repo.key).root != repo.root:
        files.replace(os.path.join(repo.key, repos.ROOT_NOTE), os.fsencode(repo.root))


def _base(caller: Caller, wanted: str | None, inside: Workspace | None) -> str:
    here = caller.checkout.path
    if wanted is not None:
        if found := git.commit(here, wanted):
            return found
        raise UsageError(f"{wanted!r} is not a commit. Give --base a branch, a tag or a commit.")
    targets = branches.tips(caller.repo, inside.target).values() if inside else ()
    if found := next(iter(targets), None) or git.commit(here, "HEAD"):
        return found
    raise PccError(
        "a second checkout needs a first commit. Make one (`git commit --allow-empty -m Start`), "
        "or share this checkout with --here.",
        code="no_commit",
    )


def _parent(caller: Caller, revision: str | None) -> str | None:
    """Return the id of the open workspace whose branch --base names."""
    if not revision:
        return None
    ref = git.ask(caller.checkout.path, "rev-parse", "--symbolic-full-name", revision)
    candidates = workspaces.open_in(caller.db, caller.repo.key)
    return next((w.id for w in candidates if ref == f"refs/heads/{w.branch}"), None)


def _target(caller: Caller, wish: Wish, inside: Workspace | None) -> str:
    named = wish.target if wish.target is not None else caller.config.get(shared.TARGET)
    if named is not None:
        check_target(caller, named)
        return named
    if wish.base and wish.base != "HEAD" and (branch := _branch_of(caller, wish.base)):
        return branch
    if inside:
        return inside.target
    return caller.checkout.branch or branches.default(caller.repo, caller.config)


def _branch_of(caller: Caller, revision: str) -> str | None:
    """Return the branch that --base names, which the workspace will land on."""
    ref = git.ask(caller.checkout.path, "rev-parse", "--symbolic-full-name", revision) or ""
    if ref.startswith("refs/remotes/"):
        return ref.split("/", 3)[3]
    if not ref.startswith("refs/heads/"):
        return None
    branch = ref.removeprefix("refs/heads/")
    # Work stacked on another workspace lands where that one does: its branch will be gone.
    below = (w for w in workspaces.open_in(caller.db, caller.repo.key) if w.branch == branch)
    return next((w.target for w in below if not w.lands_only_by_name), branch)
