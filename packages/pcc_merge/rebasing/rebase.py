"""Rebasing one checkout, with its uncommitted work."""

from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.errors import Refused
from pcc_common.output import Record
from pcc_common.state import event_kinds, events
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import leaks, snapshots, template_files
from pcc_merge import (
    occupants,
    results,
    rewriting,
    submodules,
    targets,
    working_files,
    workspace_lookup,
)
from pcc_merge.memory_repo import Workbench, workbench
from pcc_merge.radar import last_run
from pcc_merge.rebasing import stacking, switch
from pcc_merge.rebasing.switch import State
from pcc_merge.replay import Copies, Replay, Stuck
from pcc_merge.results import BLOCKED, CONFLICT

REBASED, UP_TO_DATE, TOLD = "rebased", "up_to_date", "told"


class Job(NamedTuple):
    name: str
    workspace: Workspace | None
    target: str
    """What it is brought onto."""
    lands_on: str
    """The workspace's target afterwards."""
    holding: str | None = None
    """A commit that the target is known to have, perhaps only on the remote."""


class Outcome(NamedTuple):
    name: str
    branch: str | None
    target: str
    status: str
    reason: str | None = None
    commit: str | None = None
    previous: str | None = None
    resolved: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    saved: str | None = None

    def record(self, caller: Caller, *, dry_run: bool) -> Record:
        return results.record("rebase", caller.repo, self._asdict(), dry_run=dry_run)


class Rebaser:
    """Rebases in one repository. Workspaces that shared commits before go on sharing them."""

    def __init__(self, caller: Caller, *, resolve: bool, dry_run: bool) -> None:
        self.caller, self.resolve, self.dry_run = caller, resolve, dry_run
        self.landings: dict[str, str] = {}
        """Commits that are known to have become others, beyond what the store records."""
        self.followed: set[tuple[str, str, str]] = set()
        """What merges have led to so far: a workspace, its tip and the commit it was due on."""
        self._copies: Copies = {}

    def job(self, workspace: Workspace | None, target: str | None = None) -> Job:
        """Return the job for WORKSPACE, or with None for the caller's checkout."""
        caller = self.caller
        if workspace:
            own = targets.of(caller, workspace)
            return Job(workspace.name, workspace, target or own, own)
        here = occupants.of(caller, caller.checkout)
        name = here[0].name if here else caller.checkout.branch or "HEAD"
        target = target or targets.of(caller, None)
        return Job(name, None, target, target)

    def run(self, job: Job) -> Outcome:
        outcome = Outcome(job.name, job.workspace and job.workspace.branch, job.target, BLOCKED)
        try:
            checkout = (
                workspace_lookup.checkout_of(job.workspace)
                if job.workspace
                else self.caller.checkout
            )
            head = git.commit(checkout.path, "HEAD")
            outcome = outcome._replace(branch=checkout.branch, previous=head)
            if head is None:
                raise Refused("it has no commit yet. Make a first one.")
            with results.blocked_by_removal(self.caller, job.workspace):
                return self._run(job, checkout, head, outcome)
        except Stuck as stuck:
            settles = all(conflict.resolvable for conflict in stuck.conflicts)
            way = "Pass --resolve to settle it." if settles else self._by_hand(job, outcome)
            return outcome._replace(status=CONFLICT, reason=f"{stuck} {way}", conflicts=stuck.paths)
        except Refused as refusal:
            return outcome._replace(reason=str(refusal))

    def _run(self, job: Job, checkout: Checkout, head: str, outcome: Outcome) -> Outcome:
        caller = self.caller
        onto = targets.newest(caller.repo, job.target, holding=job.holding)
        occupants.require_at_rest(checkout)
        if not self.dry_run:
            occupants.require_no_others(caller, checkout)
            switch.recover(caller, checkout)
        switch.require_whole(caller, checkout)
        plan = self._plan(job, head, onto)
        up_to_date = outcome._replace(status=UP_TO_DATE, commit=None if self.dry_run else head)
        if not (plan.left_out or plan.parent_tip) and git.is_ancestor(caller.repo.key, onto, head):
            return up_to_date
        with workbench(caller.repo, keep_objects=not self.dry_run) as bench:
            if plan.parent_tip:
                onto = self._replay(bench, checkout).branch(
                    plan.parent_tip, onto, [*plan.of_parent]
                )
            replay = self._replay(bench, checkout)
            if (new_head := replay.branch(head, onto, plan.left_out)) == head:
                return up_to_date
            old = _state(bench, checkout, head)
            new = _carried(replay, old, new_head)
            changes = bench.changed(old.files, new.files)
            _require_room(checkout, changes)
        outcome = outcome._replace(status=REBASED, resolved=tuple(replay.settled_paths))
        if self.dry_run:
            return outcome
        rewriting.require_allowed(checkout, job.target)
        # Commits from before its base stay before it, so that `land` still knows them.
        base = replay.rewritten.get(plan.carried, plan.carried) if plan.carried else onto
        aim = {"workspace": job.workspace.id, "base": base} if job.workspace else {}
        saved = switch.apply(caller, checkout, old, new, aim | {"target": job.lands_on})
        submodules.follow(checkout, old.files, new.files)
        rewriting.update_refs(checkout, replay.rewritten)
        rewriting.finish(checkout.path, replay.copied)
        self.landings[head] = new.head
        notes = []
        if replay.settled:
            notes.append(f"The resolver settled {log.listed(replay.settled, 20)}.")
        if plan.discarded:
            notes.append(
                f"The commits of {plan.discarded}, which was discarded, are left out: "
                f"{saved.ref} has them."
            )
        if overwritten := [path for path in saved.unfiltered if path in changes]:
            notes.append(working_files.about_hidden(overwritten, saved.ref))
        self._announce(job, checkout, notes)
        return outcome._replace(commit=new.head, saved=saved.ref)

    def _plan(self, job: Job, head: str, onto: str) -> stacking.Plan:
        follows = job.target == job.lands_on
        return stacking.plan(self.caller, job.workspace, head, onto, self.landings, follows=follows)

    def _by_hand(self, job: Job, outcome: Outcome) -> str:
        repo, head = self.caller.repo, outcome.previous or "HEAD"
        onto = targets.newest(repo, job.target, holding=job.holding)
        command = stacking.git_command(repo, self._plan(job, head, onto), job.target, head, onto)
        return f"Run `{command}` in it."

    def _replay(self, bench: Workbench, checkout: Checkout) -> Replay:
        copies = {} if self.dry_run else self._copies
        return Replay(bench, resolve=self.resolve, copies=copies, directory=checkout.path)

    def _announce(self, job: Job, checkout: Checkout, notes: list[str]) -> None:
        caller = self.caller
        text = " ".join([f"{job.name} was rebased onto {job.target}.", *notes])
        if notes:
            log.say(text)
        present = occupants.of(caller, checkout)
        address = job.workspace.id if job.workspace else present[0].address if present else None
        if address:
            last_run.forget_target(caller, address)
        to = None if present else address
        events.post(caller.db, caller.repo.key, event_kinds.REBASED, log.printable(text), to=to)


def _state(bench: Workbench, checkout: Checkout, head: str) -> State:
    work = snapshots.changes(checkout)
    occupants.require_merged(checkout)
    leaks.require_none(checkout, (change.path for change in work))
    index = snapshots.tree(checkout, [], env=bench.objects)
    return State(head, index, snapshots.tree(checkout, work, env=bench.objects) if work else index)


def _carried(replay: Replay, old: State, head: str) -> State:
    """Replay the staged work on HEAD, and the unstaged work on that."""
    bench = replay.bench
    index, staged = bench.tree_of(head), old.head
    if old.staged != bench.tree_of(old.head):
        staged = bench.commit(old.staged, old.head)
        index = replay.change("staged work", old.head, staged, index)
    if old.files == old.staged:
        return State(head, index, index)
    unstaged = bench.commit(old.files, staged)
    return State(head, index, replay.change("uncommitted work", staged, unstaged, index))


def _require_room(checkout: Checkout, changes: dict[str, str]) -> None:
    found = working_files.in_the_way(checkout, changes)
    if templates := template_files.unchanged(checkout, changes):
        found += templates & set(git.fields(checkout.path, "ls-files", "-z", "--modified"))
    if found:
        raise Refused(
            f"it would overwrite {log.listed(found)}, which is ignored or the worktree "
            "template's. Move or restore that, then rebase again."
        )
