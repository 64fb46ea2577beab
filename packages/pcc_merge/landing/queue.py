"""Landing what waits in one repository: prepare, verify and publish, as the scheduler says."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pcc_common.caller import Caller
from pcc_common.errors import PccError, Refused, explain
from pcc_common.state import workspaces
from pcc_common.system import log
from pcc_merge import targets
from pcc_merge.landing import attempts, display, publish, scheduler, undo, verdicts
from pcc_merge.landing.candidates import Candidate
from pcc_merge.landing.chain import Chain
from pcc_merge.landing.lock import landing_lock
from pcc_merge.landing.outcomes import LANDED, PR_OPEN, TESTS_FAILED, Options, Outcome
from pcc_merge.landing.scheduler import Policy, Runs, Tally
from pcc_merge.landing.verify import TestRuns
from pcc_merge.landing.waiting import WaitingList
from pcc_merge.pulls import pushes
from pcc_merge.results import BLOCKED
from pcc_merge.verifying.verifier import Verifier

_ATTEMPTS = 5
"""How often to start again because the target moved while the tests ran."""


class Queue:
    """The landings of one command in one repository. OPTIONS has the settings filled in."""

    def __init__(self, caller: Caller, options: Options, verifier: Verifier) -> None:
        self.caller, self.options, self._verifier = caller, options, verifier
        self.waiting = WaitingList(caller, options)
        self.tests = TestRuns(
            caller, verifier, options.test or "", options.box, dry_run=options.dry_run
        )
        self._policy = Policy(bool(options.batch), options.jobs or 1, options.retries or 0)
        self._chains: dict[str, Chain] = {}
        self._tally = Tally()
        self._restarts: Counter[str] = Counter()
        self._failing_tips: set[str] = set()
        attempts.expire(caller)
        verdicts.expire(caller)
        pushes.expire(caller)

    def recover(self) -> None:
        if not self.options.dry_run:
            with self._lock():
                pass

    def step(self, meanwhile: Callable[[], None]) -> list[Outcome | PccError]:
        """Work until there is a result. MEANWHILE is called while tests run, and may add work."""
        waiting = self.waiting
        waiting.report()
        with self._lock():
            while waiting.entries and not waiting.results:
                self._advance(self._next_chain(), meanwhile)
            if not waiting.entries:
                waiting.conclude_set_aside()
        waiting.report()
        results, waiting.results = waiting.results, []
        return results

    @contextmanager
    def _lock(self) -> Iterator[None]:
        """Take the landing lock, and recover any interrupted landing or undo."""
        with landing_lock(self.caller, recover=not self.options.dry_run):
            if not self.options.dry_run:
                undo.recover(self.caller)
            yield

    def _next_chain(self) -> Chain:
        """Return the chain that is being decided, or else that of the first workspace's target."""
        if begun := next((chain for chain in self._chains.values() if chain.candidates), None):
            return begun
        first = self.waiting.entries[0].workspace
        name = targets.of(self.caller, workspaces.by_id(self.caller.db, first.id) or first)
        if name not in self._chains:
            self._chains[name] = Chain(
                self.caller, self.options, name, self.waiting, self._verifier
            )
        return self._chains[name]

    def _advance(self, chain: Chain, meanwhile: Callable[[], None]) -> None:
        """Take one of the scheduler's steps."""
        if chain.is_stale:
            return self._restart(chain)
        tally = self._tally._replace(set_aside=self.waiting.count_set_aside(chain.target.name))
        size = scheduler.batch_size(self._policy, tally, len(self.waiting.entries))
        # Nothing joins a batch while its culprit is being looked for.
        has_failed = any(self.tests.of(c.commit).failures for c in chain.candidates)
        waited = len(self.waiting.entries)
        chain.fill(len(chain.candidates) if has_failed else size)
        if len(self.waiting.entries) < waited or not chain.candidates:
            return None
        match scheduler.decide(self._policy, self._runs(chain)):
            case scheduler.Verify(positions):
                return self._verify(chain, positions, meanwhile)
            case scheduler.Publish(position):
                return self._publish(chain, chain.candidates[:position])
            case scheduler.Reject(target_failing):
                return self._reject(chain, target_failing=target_failing)

    def _runs(self, chain: Chain) -> list[Runs]:
        if not self.options.test:
            return [Runs(passed=True)] * (1 + len(chain.candidates))
        target = self.tests.of_target(chain.candidates[0].onto, self._policy.retries)
        return [target, *(self.tests.of(candidate.commit) for candidate in chain.candidates)]

    def _restart(self, chain: Chain) -> None:
        first, name = chain.candidates[0], chain.target.name
        chain.cut()
        self._restarts[first.workspace.id] += 1
        if self._restarts[first.workspace.id] < _ATTEMPTS:
            log.say(f"{name} has moved meanwhile: starting {first.workspace.name} again.")
            return
        del self._restarts[first.workspace.id]
        problem = f"{name} kept moving while the tests ran. Land again when it is quiet."
        self._refuse([first], Refused(problem, code="target_busy"))

    def _refuse(self, candidates: list[Candidate], error: PccError) -> None:
        for candidate in candidates:
            self.waiting.refuse(candidate.workspace, error, candidate.outcome(BLOCKED))

    def _verify(self, chain: Chain, positions: list[int], meanwhile: Callable[[], None]) -> None:
        name, candidates, since = chain.target.name, chain.candidates, time.time()
        commits = [(candidates[0].onto, name), *((c.commit, c.workspace.name) for c in candidates)]
        tested = candidates[: max(positions)]
        ids = {candidate.workspace.id for candidate in tested}
        batches = [[c.workspace.name for c in candidates[:position]] for position in positions]
        try:
            with display.LiveView(name, batches) as view:

                def tick() -> None:
                    meanwhile()
                    view.draw(self.waiting.report(ids, since))

                self.tests.run(name, dict(commits[position] for position in positions), tick)
        except PccError as error:
            self._refuse(tested or candidates[:1], error)
            chain.cut()

    def _publish(self, chain: Chain, candidates: list[Candidate]) -> None:
        options, target = self.options, chain.target
        done: list[Outcome] | None = [self._passed(c, candidates[-1]) for c in candidates]
        try:
            if done and not options.dry_run:
                tested = bool(options.test)
                if refusal := publish.first_refusal(options, target, candidates, tested=tested):
                    chain.cut(candidates.index(refusal[0]))
                    return self._refuse([refusal[0]], refusal[1])
                done = publish.publish(options, target, candidates, done)
        except (PccError, OSError) as error:
            chain.cut()
            return self._refuse(candidates, explain(error))
        if not done:
            return self._restart(chain)
        for candidate, outcome in zip(candidates, done, strict=True):
            self.waiting.conclude(candidate.workspace, outcome)
        chain.shift(len(candidates))
        self._tally = self._tally._replace(landed=self._tally.landed + len(candidates))
        return self.waiting.bring_back(target.name)

    def _passed(self, candidate: Candidate, last: Candidate) -> Outcome:
        """Return the outcome of a CANDIDATE that passed, alone or in the batch up to LAST."""
        runs, verdict = self.tests.of(candidate.commit), self.tests.last(candidate.commit)
        if not verdict or verdict.failure:
            verdict = self.tests.last(last.commit)
        return candidate.outcome(PR_OPEN if self.options.by_pull_request else LANDED)._replace(
            log=verdict.log if verdict else None,
            flaky=runs.passed and runs.failures > 0,
            test=self.options.test,
            box=self.options.box,
        )

    def _reject(self, chain: Chain, *, target_failing: bool) -> None:
        first = chain.candidates[0]
        verdict, of_target = self.tests.last(first.commit), self.tests.last(first.onto)
        assert verdict is not None
        for candidate in chain.candidates:
            self.tests.forget(candidate.commit)
        chain.cut()
        reason = f"{verdict.failure} on the combined result. See {verdict.log}"
        outcome = first.outcome(TESTS_FAILED, reason)
        outcome = outcome._replace(log=verdict.log, output=verdict.output)
        if not (target_failing and of_target):
            self._tally = self._tally._replace(blamed=self._tally.blamed + 1)
            return self.waiting.conclude(first.workspace, outcome)
        of_target = of_target._replace(target=chain.target.name)
        if of_target.tested not in self._failing_tips:
            self._failing_tips.add(of_target.tested)
            display.say_failing_target(of_target)
            if not self.options.dry_run:
                verdicts.announce_failing_target(self.caller, of_target)
        outcome = outcome._replace(reason=of_target.reason, target_failing=True)
        end = self.waiting.set_aside if self._policy.batch else self.waiting.conclude
        return end(first.workspace, outcome)
