"""One run of the radar: each checkout against its target, then the pairs that share a path."""

import itertools
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import TypeVar

from pcc_common.caller import Caller
from pcc_common.errors import PccError, explain
from pcc_common.system import locks, log
from pcc_merge import history, targets, trial_merge
from pcc_merge.memory_repo import Workbench, workbench
from pcc_merge.radar import checkout_state, conflicts, footprints, last_run
from pcc_merge.radar.checkout_state import Party, Side
from pcc_merge.radar.conflicts import Hit

T = TypeVar("T")


def run(caller: Caller, *, on_start: Callable[[], None] = lambda: None) -> list[Hit]:
    """Look, store what was found, and tell those whom it newly concerns."""
    # One at a time, or an older result could replace a newer one.
    with locks.hold("radar", caller.repo.key):
        on_start()
        with (
            workbench(caller.repo, keep_objects=False) as bench,
            ThreadPoolExecutor(min(8, 2 * (os.cpu_count() or 1))) as pool,
        ):
            sweep = _Sweep(caller, bench, pool)
            found = sweep.look()
        return last_run.replace(caller, found, sweep.unseen)


class _Sweep:
    def __init__(self, caller: Caller, bench: Workbench, pool: ThreadPoolExecutor) -> None:
        self.caller, self.bench, self.pool = caller, bench, pool
        self.unseen: set[str] = set()
        """The addresses of the checkouts that could not be read."""
        self.landings = history.recorded(caller)
        self.moved = cache(lambda fork, tip: footprints.of(bench.changed(fork, tip)))

    def look(self) -> list[Hit]:
        tip_of = cache(partial(targets.newest, self.caller.repo))
        aims = {}
        for party in checkout_state.parties(self.caller):
            try:
                target = targets.of(self.caller, party.workspace)
                aims[party] = (target, tip_of(target))
            except PccError as error:
                self._pass_over([party], error)
        seen = self._each(([p], partial(self._read, p, *aim)) for p, aim in aims.items())
        meeting = footprints.meeting([side.footprint for side in seen])
        pairs = [(seen[a], seen[b]) for a, b in meeting]
        # Each commit is made once, before the threads that merge pairs ask for it.
        makers = {make: side for pair in pairs for side, make in _commits(*pair)}
        self._each(([side.party], make) for make, side in makers.items())
        between = self._each(([a.party, b.party], partial(self._compare, a, b)) for a, b in pairs)
        return list(itertools.chain(*between)) + [
            conflicts.of(conflict, [side.party.name, side.target], [side.party.address])
            for side in seen
            for conflict in side.conflicts
        ]

    def _read(self, party: Party, target: str, tip: str) -> Side:
        if party.checkout.operation not in (None, "bisect"):
            raise PccError(f"a {party.checkout.operation} is under way in it.")
        side = Side(self.bench, party, target, tip)
        if side.fork != tip and side.footprint.paths:
            side.meet_target(self.moved(side.fork, tip), self.landings)
        return side

    def _compare(self, a: Side, b: Side) -> list[Hit]:
        found = trial_merge.merge(self.bench, *(make() for _, make in _commits(a, b))).conflicts
        if a.tip != b.tip:  # What their two targets disagree on is not their doing.
            shared = a.footprint.paths & b.footprint.paths
            found = [conflict for conflict in found if conflict.path in shared]
        names, addresses = [a.party.name, b.party.name], [a.party.address, b.party.address]
        return [conflicts.of(conflict, names, addresses) for conflict in found]

    def _each(self, jobs: Iterable[tuple[list[Party], Callable[[], T]]]) -> list[T]:
        """Run jobs side by side. A checkout may be changing or going away, and stops no other."""
        started = [
            (parties, self.pool.submit(job))
            for parties, job in jobs
            if not any(party.address in self.unseen for party in parties)
        ]
        results = []
        for parties, future in started:
            try:
                results.append(future.result())
            except (PccError, OSError) as error:
                self._pass_over(parties, error)
        return results

    def _pass_over(self, parties: list[Party], error: Exception) -> None:
        self.unseen.update(party.address for party in parties)
        log.say(f"passed over {' with '.join(party.name for party in parties)}: {explain(error)}")


def _commits(a: Side, b: Side) -> list[tuple[Side, Callable[[], str]]]:
    """What to merge. From different starts, the target's commits would count as one side's."""
    level = a.fork == b.fork and not (a.has_landed_work or b.has_landed_work)
    return [(side, side.as_it_is if level else side.caught_up) for side in (a, b)]
