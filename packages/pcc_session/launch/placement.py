"""Deciding where a new session works, and putting it there."""

import os
from typing import NamedTuple

from pcc_common import config, output
from pcc_common.caller import Caller
from pcc_common.errors import PccError, Refused, UsageError
from pcc_common.state import sessions, workspaces
from pcc_common.state.sessions import Session
from pcc_common.state.workspaces import Workspace
from pcc_common.system import files, locks, log
from pcc_common.system.wording import counted
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import branches, snapshots, template_files
from pcc_session.recovery import interrupted
from pcc_session.registry import names, registration
from pcc_session.registry.registration import Agent
from pcc_session.settings import ALWAYS, SPARES


class Request(NamedTuple):
    name: str | None = None
    worktree: bool = False
    here: bool = False
    base: str | None = None
    target: str | None = None
    branch: str | None = None
    pr: str | None = None

    @property
    def names_a_start(self) -> bool:
        return (self.base, self.branch, self.pr) != (None, None, None)

    @property
    def wants_its_own(self) -> bool:
        return self.worktree or self.names_a_start


class Placement(NamedTuple):
    session: Session
    directory: str
    """Where the agent starts."""


def place(caller: Caller, agent: Agent, request: Request) -> Placement:
    """Start a session in the caller's checkout if that is free, and else in a new workspace."""
    if request.here and request.wants_its_own:
        raise UsageError(
            "--here shares this checkout, so it cannot go with --worktree, --base or a branch."
        )
    if request.name is not None:
        names.check(request.name)
    if request.target is not None:
        from pcc_session.workspace import creation

        creation.check_target(caller, request.target)
    caller.config.get(SPARES)  # A bad value is refused now, and not after the agent has started.
    interrupted.recover(caller)
    checkout = caller.checkout
    with locks.hold("repo", caller.repo.key):
        registration.end_dead(caller.db, caller.repo.key)
        others = registration.occupants(caller.db, checkout)
        if stays := request.here or not (others or _wants_its_own(caller, request)):
            _check_usable(caller, checkout)
            session = registration.enter(caller, checkout, agent, request.name)
    if not stays:
        return _place_in_new_workspace(caller, agent, request)
    if others:
        log.say(f"{session.name} shares this checkout with {_names(others)}.")
    if checkout.branch:
        _say_if_behind(checkout, session.name, checkout.branch)
    return Placement(session, caller.directory)


def placed_already(caller: Caller, agent: Agent, request: Request) -> Session | None:
    """Return the session that this process has here, unless REQUEST is for another."""
    if request.names_a_start or request.target or (request.here and request.worktree):
        return None
    its_own = "repo = ? AND process = ? AND ended_at IS NULL"
    for session in reversed(sessions.select(caller.db, its_own, caller.repo.key, agent.process)):
        if (
            request.name in (None, session.name)
            and not (request.here and session.path != caller.checkout.path)
            and not (request.worktree and session.address == session.id)
            and os.path.isdir(session.path)
        ):
            return session
    return None


def place_in(
    caller: Caller, agent: Agent, checkout: Checkout, name: str | None, *, share: bool
) -> Session:
    """Start a session in CHECKOUT, or say who holds it."""
    if name is not None:
        names.check(name)
    with locks.hold("repo", caller.repo.key):
        registration.end_dead(caller.db, caller.repo.key)
        if (others := registration.occupants(caller.db, checkout)) and not share:
            raise held(others)
        _check_usable(caller, checkout)
        return registration.enter(caller, checkout, agent, name)


def held(others: list[Session]) -> PccError:
    return Refused(
        f"{others[0].path} is held by {_names(others)} (pid {others[0].pid}). "
        "Go on there, or end that session first.",
        code="occupied",
    )


def refill_spares(caller: Caller) -> None:
    if caller.config.get(SPARES):
        from pcc_session.workspace import spares

        spares.refill_later(caller)


def _wants_its_own(caller: Caller, request: Request) -> bool:
    inside = workspaces.at(caller.db, caller.repo.key, caller.checkout.path)
    always = caller.config.get(ALWAYS) and not inside
    has_no_files = caller.checkout.path == caller.checkout.git_dir
    is_spare = inside is not None and inside.state == workspaces.SPARE
    return request.wants_its_own or always or has_no_files or is_spare


def _check_usable(caller: Caller, checkout: Checkout) -> None:
    """Refuse a checkout that a clean-up has begun to remove while we waited for the lock."""
    workspace = workspaces.at(caller.db, caller.repo.key, checkout.path)
    if not os.path.isdir(checkout.git_dir) or (workspace and workspace.step):
        raise PccError(f"{checkout.path} is being made or removed. Try again in a moment.")


def _place_in_new_workspace(caller: Caller, agent: Agent, request: Request) -> Placement:
    from pcc_session.checkout import worktrees
    from pcc_session.workspace import creation, provisioning

    wish = creation.Wish(request.name, request.base, request.target)
    wish = creation.continuing(caller, wish, request.branch, request.pr)
    if wish.branch and not request.worktree and (holder := creation.holder_of(caller, wish.branch)):
        session = place_in(caller, agent, holder, request.name, share=False)
        log.say(f"{session.name} works on {wish.branch} in {output.short_path(holder.path)}.")
        return Placement(session, same_folder_in(holder, caller))
    source = caller.checkout
    # These two run while the workspace is being made.
    status = git.start(source.path, *snapshots.STATUS)
    hooks_path = git.start(source.path, "config", "--type=path", "core.hooksPath")
    with provisioning.making(caller, wish) as (workspace, failure):
        checkout = worktrees.require(workspace)
        session = registration.enter(caller, checkout, agent)
    if failure:
        log.say(str(failure))
    entries = os.fsdecode(git.finish(status, check=False).stdout).split("\0")[:-1]
    changed = {change.path for change in snapshots.changes(source, entries)}
    changed.discard(config.REPO_FILE)  # It is read from the main checkout, committed or not.
    _announce(workspace, left_behind=bool(changed - template_files.unchanged(checkout, changed)))
    if workspace.borrowed:
        _say_if_behind(checkout, workspace.name, workspace.branch)
    elif request.base in (None, "HEAD", workspace.target):
        _say_if_behind(checkout, workspace.name, workspace.target)
    hooks = os.fsdecode(git.finish(hooks_path, check=False).stdout).strip()
    if os.path.isdir(os.path.join(source.path, hooks)) and not os.path.isdir(
        os.path.join(checkout.path, hooks)
    ):
        log.say(
            f"git's hooks will not run in {workspace.name}: core.hooksPath is {hooks}, which is "
            "not tracked. Add it to worktree.copyFiles."
        )
    return Placement(session, same_folder_in(checkout, caller))


def same_folder_in(checkout: Checkout, caller: Caller) -> str:
    """Return the folder of CHECKOUT that corresponds to the one that the caller is in."""
    inner = os.path.relpath(caller.directory, caller.checkout.path)
    directory = os.path.normpath(os.path.join(checkout.path, inner))
    if inner.split("/")[0] in ("..", ".git"):
        return checkout.path
    try:
        os.makedirs(directory, exist_ok=True)
    except OSError:
        return checkout.path
    return directory


def _announce(workspace: Workspace, *, left_behind: bool) -> None:
    path = output.short_path(workspace.path)
    on = f" on {workspace.branch}" if workspace.borrowed else ""
    where = f"{workspace.name} works{on} in {path}, to land on {workspace.target}"
    log.say(where + ("; uncommitted changes did not come along." if left_behind else "."))


def _say_if_behind(checkout: Checkout, name: str, branch: str) -> None:
    """Say if CHECKOUT lacks commits that the last fetch brought for BRANCH."""
    if b"[remote " not in (files.read(f"{checkout.repo.key}/config") or b""):
        return
    ref = branches.Remotes(checkout.repo).refs_of(branch)[-1]
    if count := int(git.ask(checkout.path, "rev-list", "--count", f"HEAD..{ref}", "--") or 0):
        theirs = branches.short(ref)
        log.say(
            f"{name} starts {counted(count, 'commit')} behind {theirs}. "
            f"`git rebase {theirs}` there catches up."
        )


def _names(others: list[Session]) -> str:
    return ", ".join(session.name for session in others)
