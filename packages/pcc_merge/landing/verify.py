"""The second step of a landing: test commits, several at once, and keep their verdicts."""

import hashlib
import json
import time
from collections.abc import Callable, Mapping
from concurrent import futures
from functools import cached_property

from pcc_common.caller import Caller
from pcc_common.errors import PccError, explain
from pcc_common.settings.shared import BOX_SETUP, COPY_FILES, POST_CREATE
from pcc_merge.landing import verdicts
from pcc_merge.landing.scheduler import Runs
from pcc_merge.landing.verdicts import Stored
from pcc_merge.settings import BOX_TEMPLATE, SETUP, TEST_TIMEOUT
from pcc_merge.verifying.verifier import Verifier

_TICK = 0.25
_FAILURE_TRUSTED_FOR = 3600
"""A target may have failed for a cause outside the repository, which has since been put right."""


class TestRuns:
    """The test runs of one command in one repository. A dry run's are not stored."""

    def __init__(
        self, caller: Caller, verifier: Verifier, test: str, box: str | None, *, dry_run: bool
    ) -> None:
        self._caller, self._verifier, self._dry_run = caller, verifier, dry_run
        self._test, self._box = test, box
        self._runs: dict[str, list[Stored]] = {}
        self._began = time.time()
        self.count = 0

    @cached_property
    def _method(self) -> str:
        """Return a digest of the settings on which a verdict depends."""
        config = self._caller.config
        set_up: list[object]
        if self._box:
            set_up = [config.get(BOX_SETUP), config.get(BOX_TEMPLATE)]
        else:  # pcc-session warns of what lacks trust, when it sets up.
            command, _ = config.lookup(POST_CREATE, warn=False)
            set_up = [command, config.get(COPY_FILES), config.get(SETUP)]
        method = [self._test, self._box, config.get(TEST_TIMEOUT), *set_up]
        return hashlib.sha256(json.dumps(method).encode()).hexdigest()

    def of(self, commit: str) -> Runs:
        """Return how COMMIT has fared in this command."""
        runs = self._runs.get(commit, [])
        failures = sum(bool(run.failure) for run in runs)
        return Runs(failures < len(runs), failures)

    def of_target(self, commit: str, retries: int) -> Runs:
        """Return how a target's tip has fared. An earlier command's tests count as final."""
        if commit not in self._runs:
            for stored in verdicts.of(self._caller, commit):
                if stored.method == self._method and not stored.failed_in_set_up:
                    self._runs[commit] = [stored] * (1 + retries if stored.failure else 1)
        last = self.last(commit)
        if last and last.failure and time.time() - last.at > _FAILURE_TRUSTED_FOR:
            self._runs[commit] = []
        return self.of(commit)

    def last(self, commit: str) -> Stored | None:
        return next(reversed(self._runs.get(commit, [])), None)

    def forget(self, commit: str) -> None:
        """Have COMMIT tested afresh if it is a candidate again."""
        self._runs.pop(commit, None)

    def run(self, target: str, names: Mapping[str, str], meanwhile: Callable[[], None]) -> None:
        """Test each commit in NAMES, each in its own slot. Raise if none of them got a verdict."""
        with futures.ThreadPoolExecutor(len(names)) as pool:
            jobs = {
                pool.submit(
                    self._verifier.verify, commit, slot=slot, name=name, target=target
                ): commit
                for slot, (commit, name) in enumerate(names.items())
            }
            try:
                meanwhile()
                while futures.wait(jobs, _TICK).not_done:
                    meanwhile()
            except BaseException:
                while futures.wait(jobs, 0).not_done:
                    for slot in range(len(jobs)):
                        self._verifier.cancel(slot)
                    futures.wait(jobs, _TICK)
                raise
        problems: list[PccError] = []
        for job, commit in jobs.items():
            if error := job.exception():
                problems.append(explain(error))
                continue
            verdict = job.result()
            said = (verdict.log, verdict.failure, verdict.output)
            self._keep(Stored(commit, self._method, target, time.time(), *said))
        if len(problems) == len(jobs):
            raise problems[0]

    def _keep(self, verdict: Stored) -> None:
        self.count += 1
        self._runs.setdefault(verdict.tested, []).append(verdict)
        if not self._dry_run:
            verdicts.store(self._caller, verdict)
            if not verdict.failed_in_set_up:
                verdicts.forget_failed_set_ups(self._caller, self._method, self._began)
