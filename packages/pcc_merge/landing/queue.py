"""Landing workspaces one after another: rebase, resolve, test, and only then move the target."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pcc_common.caller import Caller
from pcc_common.errors import PccError, Refused, UsageError
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import locks, log
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import merged, snapshots
from pcc_merge import history, occupants, targets, workspace_lookup
from pcc_merge.landing import finalize, ledger, preconditions, testing, undo, workspace_for_tests
from pcc_merge.landing.outcomes import LANDED, TESTS_FAILED, Options, Outcome
from pcc_merge.landing.target import Target
from pcc_merge.memory_repo import workbench
from pcc_merge.rebasing import switch
from pcc_merge.replay import Replay, Stuck
from pcc_merge.results import BLOCKED, CONFLICT, blocked_by_removal
from pcc_merge.settings import TEST

_ATTEMPTS = 5
"""How often to start again because the target moved while the tests ran."""
NO_TEST = (
    "there is no test command. Pass --test CMD, run "
    "`parallel-cc config set land.test CMD`, or land untested with --no-test."
)


class Empty(Refused):
    pass


def _diverged(target: Target) -> Refused:
    return Refused(f"{target.name} and its remote have diverged. Pull, then land again.")


@contextmanager
def turn(caller: Caller, *, recover: bool) -> Iterator[None]:
    """Be the only one who lands in this repository."""
    with ExitStack() as stack:
        try:
            stack.enter_context(locks.hold("land", caller.repo.key, timeout=1))
        except locks.Busy:
            log.say("waiting for another `land` in this repository.")
            stack.enter_context(locks.hold("land", caller.repo.key))
        testing.end_stray(caller)
        if recover:
            switch.recover(caller)
            finalize.recover(caller)
        yield


class Queue:
    """The landings of one command in one repository."""

    def __init__(self, caller: Caller, options: Options) -> None:
        self.caller, self.options = caller, options
        self._key = caller.repo.key
        self._test = None if options.no_test else options.test or caller.config.get(TEST)
        if not self._test and not options.no_test:
            raise UsageError(NO_TEST, code="no_test")
        self._targets: dict[str, Target] = {}
        # What a dry run has pretended: each target's tip, and what became of each landed tip.
        self._pretended_tips: dict[str, str] = {}
        self._pretended_landings: dict[str, str] = {}

    def recover(self) -> None:
        if not self.options.dry_run:
            with self._turn():
                pass

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Each time: since the last one, another `land` may have been killed."""
        with turn(self.caller, recover=not self.options.dry_run):
            if not self.options.dry_run:
                undo.recover(self.caller)
            yield

    def land(self, workspace: Workspace, *, named: bool) -> Iterator[Outcome | PccError]:
        """Unless it was NAMED, one that is live or has no work is passed over in silence."""
        caller = self.caller
        with self._turn():
            # It may have changed while we waited.
            workspace = workspaces.by_id(caller.db, workspace.id) or workspace
            if not named and workspace.id not in {w.id for w in workspace_lookup.parked(caller)}:
                return
            name = targets.of(caller, workspace)
            target = self._targets.setdefault(name, Target(caller, name))
            try:
                with blocked_by_removal(caller, workspace):
                    outcome = self._land(workspace, target)
            except Stuck as stuck:
                reason = f"{stuck} Run `git rebase {name}` in it, then land again."
                outcome = Outcome(workspace.name, name, CONFLICT, reason, conflicts=stuck.paths)
            except Refused as refusal:
                if isinstance(refusal, Empty) and not named:
                    return
                outcome = Outcome(workspace.name, name, BLOCKED, str(refusal))
            except PccError as error:
                raise type(error)(
                    f"cannot land {workspace.name}: {error}", code=error.code
                ) from error
            results = self._pushed(outcome, target)
        yield from results

    def _land(self, workspace: Workspace, target: Target) -> Outcome:
        caller, options = self.caller, self.options
        if workspace.state == workspaces.LANDED and self._still_holds(target, workspace):
            commit = None if options.dry_run else target.tip
            reason = "it had landed already."
            return Outcome(workspace.name, target.name, LANDED, reason, commit, reclaimed=True)
        checkout = workspace_lookup.checkout_of(workspace)
        preconditions.require_accepted(workspace, options)
        occupants.require_at_rest(checkout)
        switch.require_whole(caller, checkout)
        if checkout.branch == target.name:
            raise Refused(f"it has {target.name} itself checked out. Switch it to another branch.")
        for _ in range(_ATTEMPTS):
            if outcome := self._attempt(workspace, checkout, target):
                return outcome
            log.say(f"{target.name} has moved meanwhile: starting {workspace.name} again.")
        raise Refused(
            f"{target.name} kept moving while the tests ran. Land again when it is quiet."
        )

    def _still_holds(self, target: Target, workspace: Workspace) -> bool:
        commit = workspace.landed_commit
        return not commit or any(
            git.is_ancestor(self._key, commit, t) for t in target.tips.values()
        )

    def _attempt(self, workspace: Workspace, checkout: Checkout, target: Target) -> Outcome | None:
        caller, options = self.caller, self.options
        work = preconditions.uncommitted(caller, checkout, options)
        tip = git.text(checkout.path, "rev-parse", "HEAD")
        previous, onto = self._footing(target, tip)
        if not work:
            self._require_commits(workspace, tip, onto)
            # Its pull request may have been merged, and not yet pulled.
            for name, twin in target.tips.items():
                has_news = not git.is_ancestor(self._key, twin, previous)
                if has_news and merged.of_workspace(caller.repo, workspace, tip, [twin]):
                    return self._nothing_new(workspace, target, tip, twin, name)
        past = history.past(caller, workspace, tip, onto, self._pretended_landings)
        preconditions.require_own_commits(caller, past, target.name, onto)
        preconditions.require_nothing_undone(caller, workspace, tip, target.name, onto)
        self._require_no_divergence(target, tip, onto, past.landed)
        if work:
            preconditions.require_unclaimed(caller, workspace, [change.path for change in work])
            tip = self._commit(workspace, checkout, work, tip)
        with workbench(caller.repo, keep_objects=True) as bench:
            replay = Replay(bench, resolve=True)
            result = (replay.squash if options.squash else replay.branch)(tip, onto, past.landed)
        if result == onto:
            return self._nothing_new(workspace, target, tip, onto, target.name)
        preconditions.require_unclaimed(
            caller, workspace, list(git.changed(self._key, onto, result))
        )
        self._look_ahead(target, previous, result)
        outcome = Outcome(workspace.name, target.name, LANDED, resolved=tuple(replay.settled_paths))
        outcome = self._tested(outcome, result)
        if outcome.status != LANDED:
            return outcome
        if options.dry_run:
            self._pretended_tips[target.name] = self._pretended_landings[tip] = result
            return outcome
        target.wait_for_idle()
        if self._test:  # Tests take time, in which a claim may have been made.
            paths = git.changed(self._key, onto, result)
            preconditions.require_unclaimed(caller, workspace, list(paths))
        landing = ledger.begin(caller, workspace, target.name, tip, previous, result)
        try:
            moved = target.advance(previous, result, f"pcc land: {workspace.name}")
        except Refused as refusal:
            moved, outcome = False, outcome._replace(status=BLOCKED, reason=str(refusal))
        if not moved:
            ledger.drop(caller, landing)
            return outcome if outcome.status == BLOCKED else None
        reclaimed = finalize.finish(caller, landing)
        return outcome._replace(commit=result, previous=previous, reclaimed=reclaimed)

    def _footing(self, target: Target, tip: str) -> tuple[str, str]:
        """The local target's tip, and the commit to build on, which may be the remote's."""
        options = self.options
        if options.push and not options.dry_run:
            target.fetch()
        tips = target.tips
        local, twin = tips.pop(target.name, None), next(iter(tips.values()), None)
        if local is None:
            how = f"git branch {target.name}{f' {next(iter(tips))}' if twin else ' COMMIT'}"
            raise Refused(f"its target {target.name} is no local branch. Make it with `{how}`.")
        if target.name in self._pretended_tips:
            return local, self._pretended_tips[target.name]
        if twin is None or git.is_ancestor(self._key, twin, local):
            return local, local
        if git.is_ancestor(self._key, local, twin):
            shared = git.ask(self._key, "merge-base", tip, twin) or local
            needs_twin = options.push or not git.is_ancestor(self._key, shared, local)
            return local, twin if needs_twin else local
        if options.push:
            raise _diverged(target)
        return local, local

    def _require_no_divergence(
        self, target: Target, tip: str, onto: str, landed: list[str]
    ) -> None:
        """Rebasing work that builds on the remote would put copies of its commits on the target."""
        for twin in set(target.tips.values()) - {onto}:
            shared = git.ask(self._key, "merge-base", tip, twin)
            if shared and history.ahead(self._key, shared, onto, *landed):
                raise _diverged(target)

    def _require_commits(self, workspace: Workspace, tip: str, onto: str) -> None:
        has_own = history.ahead(self._key, tip, workspace.base, onto)
        if not has_own and not merged.of_workspace(self.caller.repo, workspace, tip, [onto]):
            way = f"Remove it with `pcc-session cleanup {workspace.name}`."
            raise Empty(f"it has no commits to land. {way}")

    def _commit(
        self, workspace: Workspace, checkout: Checkout, work: list[snapshots.Change], tip: str
    ) -> str:
        message = self.options.commit or ""
        if self.options.dry_run:
            return preconditions.pretend_commit(checkout, work, tip, message)
        return preconditions.commit(self.caller, workspace, checkout, work, message)

    def _nothing_new(
        self, workspace: Workspace, target: Target, tip: str, onto: str, where: str
    ) -> Outcome:
        outcome = Outcome(workspace.name, target.name, LANDED, f"{where} had its work already.")
        if self.options.dry_run:
            return outcome
        recorded = workspace.landed_commit if tip == workspace.landed_tip else None
        if not (recorded and git.is_ancestor(self._key, recorded, onto)):
            finalize.note(self.caller, workspace, tip, onto)
        return outcome._replace(commit=onto, reclaimed=finalize.reclaim(self.caller, workspace))

    def _look_ahead(self, target: Target, previous: str, result: str) -> None:
        """Do not run the tests for a landing that the target's checkout will have no room for."""
        try:
            target.require_room(previous, result)
        except Refused:
            if not self.options.dry_run:
                target.wait_for_idle()
            target.require_room(previous, result)

    def _tested(self, outcome: Outcome, commit: str) -> Outcome:
        if not self._test:
            return outcome
        log.say(f"testing {outcome.name} on {outcome.target}.")
        try:
            checkout = workspace_for_tests.prepare(self.caller, outcome.target, commit)
        except PccError as error:
            if error.code != "setup_failed":
                raise
            return outcome._replace(status=TESTS_FAILED, reason=str(error))
        verdict = testing.run(self.caller, checkout, self._test, outcome.name)
        if edited := workspace_for_tests.tidy(checkout):
            log.say(f"the tests changed {log.listed(edited)}. Those changes do not land.")
        outcome = outcome._replace(log=verdict.log, output=verdict.output)
        if not verdict.failure:
            return outcome
        reason = f"the tests {verdict.failure} on the combined result. See {verdict.log}"
        return outcome._replace(status=TESTS_FAILED, reason=reason)

    def _pushed(self, outcome: Outcome, target: Target) -> list[Outcome | PccError]:
        if not (self.options.push and outcome.status == LANDED and outcome.commit):
            return [outcome]
        try:
            target.push(outcome.commit)
        except PccError as error:
            problem = f"{outcome.name} has landed, but {error} Push {target.name} yourself."
            return [outcome, PccError(problem, code="push")]
        return [outcome._replace(pushed=True)]
