"""The first step of a landing: make the candidate commit. It moves no branch but by --commit."""

from collections.abc import Sequence
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.errors import Refused
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git
from pcc_common.work import merged
from pcc_merge import history, occupants, workspace_lookup
from pcc_merge.landing import preconditions
from pcc_merge.landing.outcomes import Options
from pcc_merge.landing.target import Target
from pcc_merge.memory_repo import workbench
from pcc_merge.rebasing import switch
from pcc_merge.replay import Replay


class Candidate(NamedTuple):
    """A workspace's commits, replayed on its target."""

    workspace: Workspace
    tip: str
    """The workspace's HEAD."""
    previous: str
    """Where the local target must be for this to land."""
    onto: str
    """What it was replayed on: `previous`, or the remote-tracking branch if that is ahead."""
    commit: str
    resolved: tuple[str, ...] = ()


class AlreadyThere(NamedTuple):
    """Work that COMMIT, the tip of the branch WHERE, already holds."""

    workspace: Workspace
    tip: str
    commit: str
    where: str


class Empty(Refused):
    """The workspace has no commits of its own."""


def prepare(
    caller: Caller,
    options: Options,
    workspace: Workspace,
    target: Target,
    before: Sequence[Candidate] = (),
) -> Candidate | AlreadyThere:
    """Replay WORKSPACE on its target, as that will be once the candidates BEFORE have landed."""
    key = caller.repo.key
    checkout = workspace_lookup.checkout_of(workspace)
    preconditions.require_accepted(workspace, options)
    occupants.require_at_rest(checkout)
    switch.require_whole(caller, checkout)
    if checkout.branch == target.name:
        raise Refused(f"it has {target.name} itself checked out. Switch it to another branch.")
    work = preconditions.uncommitted(caller, checkout, options)
    tip = git.text(checkout.path, "rev-parse", "HEAD")
    previous, onto = _choose_base(options, target, tip)
    onto = before[-1].commit if before else onto
    if not work:
        _require_commits(caller, workspace, tip, onto)
        # Its pull request may have been merged, and not yet pulled.
        for name, remote in target.tips.items():
            has_news = not git.is_ancestor(key, remote, previous)
            if has_news and merged.of_workspace(caller.repo, workspace, tip, [remote]):
                return AlreadyThere(workspace, tip, remote, name)
    past = history.past(caller, workspace, tip, onto, {c.tip: c.commit for c in before})
    preconditions.require_own_commits(caller, past, target.name, onto)
    preconditions.require_nothing_undone(caller, workspace, tip, target.name, onto)
    _require_no_divergence(target, tip, onto, past.landed)
    if work:
        preconditions.require_unclaimed(caller, workspace, [change.path for change in work])
        message = options.commit or ""
        if options.dry_run:
            tip = preconditions.pretend_commit(checkout, work, tip, message)
        else:
            tip = preconditions.commit(caller, workspace, checkout, work, message)
    with workbench(caller.repo, keep_objects=True) as bench:
        replay = Replay(bench, resolve=True)
        commit = (replay.squash if options.squash else replay.branch)(tip, onto, past.landed)
    if commit == onto:
        return AlreadyThere(workspace, tip, onto, target.name)
    preconditions.require_unclaimed(caller, workspace, list(git.changed(key, onto, commit)))
    _require_target_clean(options, target, previous, commit)
    return Candidate(workspace, tip, previous, onto, commit, tuple(replay.settled_paths))


def _choose_base(options: Options, target: Target, tip: str) -> tuple[str, str]:
    """Return the local target's tip, and the commit to build on, which may be the remote's."""
    key = target.caller.repo.key
    if options.push and not options.dry_run:
        target.fetch()
    tips = target.tips
    local, remote = tips.pop(target.name, None), next(iter(tips.values()), None)
    if local is None:
        how = f"git branch {target.name}{f' {next(iter(tips))}' if remote else ' COMMIT'}"
        raise Refused(f"its target {target.name} is no local branch. Make it with `{how}`.")
    if remote is None or git.is_ancestor(key, remote, local):
        return local, local
    if git.is_ancestor(key, local, remote):
        shared = git.ask(key, "merge-base", tip, remote) or local
        needs_remote = options.push or not git.is_ancestor(key, shared, local)
        return local, remote if needs_remote else local
    if options.push:
        raise _diverged(target)
    return local, local


def _require_no_divergence(target: Target, tip: str, onto: str, landed: list[str]) -> None:
    """Refuse work that builds on the remote: replaying it would copy the remote's commits."""
    key = target.caller.repo.key
    for remote in set(target.tips.values()) - {onto}:
        shared = git.ask(key, "merge-base", tip, remote)
        if shared and history.ahead(key, shared, onto, *landed):
            raise _diverged(target)


def _diverged(target: Target) -> Refused:
    return Refused(f"{target.name} and its remote have diverged. Pull, then land again.")


def _require_commits(caller: Caller, workspace: Workspace, tip: str, onto: str) -> None:
    has_own = history.ahead(caller.repo.key, tip, workspace.base, onto)
    if not has_own and not merged.of_workspace(caller.repo, workspace, tip, [onto]):
        way = f"Remove it with `pcc-session cleanup {workspace.name}`."
        raise Empty(f"it has no commits to land. {way}")


def _require_target_clean(options: Options, target: Target, previous: str, commit: str) -> None:
    """Refuse, before any test runs, what would overwrite work in the target's checkout."""
    try:
        target.require_room(previous, commit)
    except Refused:
        if not options.dry_run:
            target.wait_for_idle()
        target.require_room(previous, commit)
