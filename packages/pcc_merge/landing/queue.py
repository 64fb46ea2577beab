"""Landing workspaces one after another: rebase, resolve, test, and only then move the target."""

from collections.abc import Iterator
from contextlib import contextmanager

from pcc_common.caller import Caller
from pcc_common.errors import PccError, Refused, UsageError
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log
from pcc_common.vcs import git
from pcc_merge import targets, workspace_lookup
from pcc_merge.landing import attempts, finalize, undo
from pcc_merge.landing.lock import landing_lock
from pcc_merge.landing.outcomes import LANDED, Options, Outcome
from pcc_merge.landing.prepare import AlreadyThere, Candidate, Empty, prepare
from pcc_merge.landing.publish import publish
from pcc_merge.landing.target import Target
from pcc_merge.landing.verify import verify
from pcc_merge.replay import Stuck
from pcc_merge.results import BLOCKED, CONFLICT, blocked_by_removal
from pcc_merge.settings import TEST

_ATTEMPTS = 5
"""How often to start again because the target moved while the tests ran."""
NO_TEST = (
    "there is no test command. Pass --test CMD, run "
    "`parallel-cc config set land.test CMD`, or land untested with --no-test."
)


class Queue:
    """The landings of one command in one repository."""

    def __init__(self, caller: Caller, options: Options) -> None:
        self.caller, self.options = caller, options
        self._key = caller.repo.key
        self._test = None if options.no_test else options.test or caller.config.get(TEST)
        if not self._test and not options.no_test:
            raise UsageError(NO_TEST, code="no_test")
        self._targets: dict[str, Target] = {}
        self._speculative: dict[str, list[Candidate]] = {}

    def recover(self) -> None:
        if not self.options.dry_run:
            with self._turn():
                pass

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Each time: since the last one, another `land` may have been killed."""
        with landing_lock(self.caller, recover=not self.options.dry_run):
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
            outcome = outcome._replace(workspace_id=workspace.id, test=self._test)
            results = self._pushed(outcome, target)
            if not self.options.dry_run and isinstance(results[0], Outcome):
                results[0] = attempts.remember(caller, workspace, results[0])
        yield from results

    def _land(self, workspace: Workspace, target: Target) -> Outcome:
        options = self.options
        if workspace.state == workspaces.LANDED and self._still_holds(target, workspace):
            commit = None if options.dry_run else target.tip
            reason = "it had landed already."
            return Outcome(workspace.name, target.name, LANDED, reason, commit, reclaimed=True)
        for _ in range(_ATTEMPTS):
            if outcome := self._attempt(workspace, target):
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

    def _attempt(self, workspace: Workspace, target: Target) -> Outcome | None:
        before = self._speculative.setdefault(target.name, [])
        made = prepare(self.caller, self.options, workspace, target, before)
        if isinstance(made, AlreadyThere):
            return self._nothing_new(workspace, target, made.tip, made.commit, made.where)
        outcome = Outcome(workspace.name, target.name, LANDED, resolved=made.resolved)
        outcome = outcome._replace(tip=made.tip, onto=made.onto, candidate=made.commit)
        if self._test:
            outcome = verify(self.caller, self._test, outcome, made.commit)
        if outcome.status != LANDED:
            return outcome
        if self.options.dry_run:
            before.append(made)
            return outcome
        return publish(self.caller, target, made, outcome, tested=bool(self._test))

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

    def _pushed(self, outcome: Outcome, target: Target) -> list[Outcome | PccError]:
        if not (self.options.push and outcome.status == LANDED and outcome.commit):
            return [outcome]
        try:
            target.push(outcome.commit)
        except PccError as error:
            problem = f"{outcome.name} has landed, but {error} Push {target.name} yourself."
            return [outcome, PccError(problem, code="push")]
        return [outcome._replace(pushed=True)]
