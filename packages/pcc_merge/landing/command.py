"""One `land` command: it feeds what it is given to a queue for each repository."""

import os
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from pcc_common import errors
from pcc_common.caller import Caller
from pcc_common.cli import for_person
from pcc_common.errors import PccError, UsageError
from pcc_common.inputs import Item
from pcc_common.output import Record
from pcc_common.settings.shared import VIA_DIRECT, VIA_PR
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log
from pcc_merge import settings, targets, workspace_lookup
from pcc_merge.landing import display, pull_news, pull_request
from pcc_merge.landing.arrivals import Arrivals
from pcc_merge.landing.borrowing import Borrowed
from pcc_merge.landing.outcomes import PR_OPEN, Options, Outcome
from pcc_merge.landing.queue import Queue
from pcc_merge.pulls import pushes
from pcc_merge.verifying.verifier import Verifier

NO_TEST = (
    "there is no test command. Pass --test CMD, run "
    "`pcc config set land.test CMD`, or land untested with --no-test."
)


def take_over_process(caller: Caller) -> None:
    """Leave the current directory, which may be reclaimed, and have signals end the tests too."""
    if caller.in_repository:
        _ = caller.session
        os.chdir(caller.repo.root)
    # The tests are in a process group of their own, so it is up to us to end them.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)


def with_route(caller: Caller, options: Options) -> Options:
    """Return OPTIONS with `via` filled in. Refuse flags that pull requests have no use for."""
    via = options.via or (VIA_DIRECT if options.push else caller.config.get(settings.VIA))
    if via != VIA_PR:
        return options._replace(via=via)
    unfit = {"--push": options.push, "--batch": options.batch, "--jobs": (options.jobs or 1) > 1}
    if given := " and ".join(flag for flag, is_given in unfit.items() if is_given):
        raise UsageError(
            f"{given} cannot go with {'--via pr' if options.via else 'land.via=pr'}: each pull "
            "request is tested and pushed by itself. Leave that out, or pass --via direct."
        )
    return options._replace(via=via, batch=False, jobs=1)


def with_settings(caller: Caller, options: Options) -> Options:
    """Return OPTIONS with the repository's settings in place of the flags that were not given."""
    config, options = caller.config, with_route(caller, options)
    test = None if options.no_test else options.test or config.get(settings.TEST)
    if not test and not options.no_test:
        raise UsageError(NO_TEST, code="no_test")
    return options._replace(
        test=test,
        batch=config.get(settings.BATCH) if options.batch is None else options.batch,
        jobs=options.jobs or config.get(settings.JOBS),
        retries=config.get(settings.RETRIES) if options.retries is None else options.retries,
        box=options.box or config.get(settings.BOX),
    )


class Command:
    """Lands NAMES, or with none every workspace that is ready."""

    def __init__(self, caller: Caller, names: Sequence[str], options: Options) -> None:
        pairs = zip(names, options.at, strict=False)
        shown = {workspace_lookup.named(caller, name).id: at for name, at in pairs}
        self._caller, self._names, self._options = caller, names, options._replace(shown=shown)
        self._queues: dict[str, Queue] = {}
        self._verifiers = ExitStack()
        self._borrowed = Borrowed()
        self._problems: list[PccError] = []
        self._outcomes: list[Outcome] = []
        self._may_suggest_batch = options.batch is None
        self._is_silent = True

    def results(self, *, zero: bool) -> Iterator[Record | PccError | int]:
        caller, began = self._caller, time.monotonic()
        with self._verifiers:
            dry_run = self._options.dry_run
            self._verifiers.callback(self._borrowed.give_back, self._outcomes, dry_run=dry_run)
            if "-" not in self._names:
                self._queue_at(caller).recover()
            given = self._names or [w.id for w in self._ready()]
            yield from self._land(Arrivals(given, zero=zero))
        self._start_following()
        if not for_person():
            return
        if len(self._outcomes) > 1:
            runs = sum(queue.tests.count for queue in self._queues.values())
            elapsed = time.monotonic() - began
            log.line(display.summary(self._outcomes, runs, elapsed, dry_run=self._options.dry_run))
        if not self._names:
            self._explain_all()

    def _ready(self) -> list[Workspace]:
        caller, idle = self._caller, self._options.idle
        found = [w for w in workspace_lookup.with_work(caller) if not w.lands_only_by_name]
        if self._queue_at(caller).options.by_pull_request:
            found = [w for w in found if not pushes.has_tip_of(caller, w)]
        return [w for w in found if workspace_lookup.is_ready(caller, w, idle)]

    def _start_following(self) -> None:
        """Poll once, so that `status` shows the new pull requests, and say what polls next."""
        if self._options.following or not any(o.id and o.url for o in self._outcomes):
            return
        for queue in self._queues.values():
            pull_news.WATCH.ask("poll", "--quiet", directory=queue.caller.repo.root)
        if for_person() and any(o.status == PR_OPEN for o in self._outcomes):
            log.line(
                "Follow it with `pcc merge follow --watch`, or `pcc merge-watch cron install`."
            )

    def _land(self, arrivals: Arrivals) -> Iterator[Record | PccError | int]:
        def admit(*, wait: bool = False) -> None:
            for item in arrivals.take(wait=wait, gather=wait and self._options.batch is not False):
                self._admit(item)

        while True:
            admit(wait=not self._busy() and not self._problems)
            while self._problems:
                self._is_silent = False
                yield self._problems.pop(0)
            if not (queue := self._busy()):
                if arrivals.have_ended:
                    return
                continue
            self._suggest_batch(queue)
            for result in queue.step(admit):
                self._is_silent = False
                if isinstance(result, PccError):
                    yield result
                    continue
                self._outcomes.append(result)
                yield errors.NO if result.has_failed else errors.YES
                yield result.record(queue.caller.repo, dry_run=self._options.dry_run)

    def _busy(self) -> Queue | None:
        return next((queue for queue in self._queues.values() if queue.waiting.entries), None)

    def _admit(self, item: Item | PccError) -> None:
        if isinstance(item, PccError):
            self._problems.append(item)
            return
        try:
            queue = self._queue_at(self._caller.at(item.repo))
            if workspace := self._borrowed.find(queue.caller, item):
                queue.waiting.add(workspace, named=bool(self._names))
            else:
                log.say(f"{item.value} has no work to land.")
        except (PccError, OSError) as error:
            self._problems.append(errors.explain(error))

    def _queue_at(self, caller: Caller) -> Queue:
        if caller.repo.key not in self._queues:
            options = with_settings(caller, self._options)
            if options.by_pull_request:
                pull_request.require_forge(caller, targets.of(caller, None))
            verifier = Verifier(caller, test=options.test, box=options.box)
            queue = Queue(caller, options, self._verifiers.enter_context(verifier))
            self._queues[caller.repo.key] = queue
        return self._queues[caller.repo.key]

    def _suggest_batch(self, queue: Queue) -> None:
        count, options = len(queue.waiting.entries), queue.options
        is_settled = options.batch or options.by_pull_request
        if self._may_suggest_batch and count > 1 and options.test and not is_settled:
            self._may_suggest_batch = False
            log.say(
                f"{count} workspaces wait. With --batch they are tested together, in fewer runs."
            )

    def _explain_all(self) -> None:
        """Tell a person what --all or --idle passed over."""
        if self._is_silent:
            log.line("No parked workspace has work to land.")
        tried = {outcome.workspace_id for outcome in self._outcomes}
        live = [w.name for w in workspace_lookup.occupied(self._caller) if w.id not in tried]
        if live:
            how = "Name one to land it" + ("" if self._options.idle else ", or add --idle")
            log.line(f"Passed over while an agent is there: {log.listed(live)}. {how}.")
