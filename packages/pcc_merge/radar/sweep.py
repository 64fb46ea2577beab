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
from pcc_common.vcs import git
from pcc_merge import history, targets, trial_merge
from pcc_merge.memory_repo import Workbench, workbench
from pcc_merge.radar import checkout_state, conflicts, footprints, last_run, remembered
from pcc_merge.radar.checkout_state import Party, Side
from pcc_merge.radar.conflicts import Found, Hit
from pcc_merge.radar.footprints import Crowd, Footprint
from pcc_merge.radar.remembered import Remembered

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
        self.memory = Remembered(caller.repo.key, self.landings, bench.merge_rules)
        self._moved = cache(self._read_moved)

    def look(self) -> list[Hit]:
        sides = self._read_all()
        rough = Crowd([side.footprint for side in sides])
        self._each(([side.party], partial(self._meet_target, side, rough)) for side in sides)
        sides = [side for side in sides if side.party.address not in self.unseen]
        found = [
            one.between([side.party.name, side.target], [side.party.address])
            for side in sides
            for one in side.with_target
        ]
        found += self._between(sides)
        self.memory.save()
        return found

    def _read_all(self) -> list[Side]:
        tip_of = cache(partial(targets.newest, self.caller.repo))
        aims = {}
        for party in checkout_state.parties(self.caller):
            try:
                target = targets.of(self.caller, party.workspace)
                aims[party] = (target, tip_of(target))
            except PccError as error:
                self._pass_over([party], error)
        return self._each(([p], partial(self._read, p, *aim)) for p, aim in aims.items())

    def _read(self, party: Party, target: str, tip: str) -> Side:
        if party.checkout.operation not in (None, "bisect"):
            raise PccError(f"a {party.checkout.operation} is under way in it.")
        return Side(self.bench, self.memory, party, target, tip)

    def _meet_target(self, side: Side, peers: Crowd) -> None:
        if side.footprint.paths:
            footprint, moved = self._moved(side.began, side.fork, side.tip)
            side.look_into_folders(peers, moved)
            if side.footprint.meets(footprint):
                side.meet_target(moved, self.landings)

    def _read_moved(self, began: str, fork: str, tip: str) -> tuple[Footprint, Crowd]:
        """Return what the target has changed since some work began, or since it forked."""

        def changes() -> dict[str, str]:
            is_other = began not in (fork, tip) and git.commit(self.bench.repo.key, began)
            earlier = self.bench.changed(began, tip) if is_other else {}
            return earlier | ({} if fork == tip else self.bench.changed(fork, tip))

        listed = self.memory.get(f"moved {began} {fork} {tip}", changes)
        footprint = footprints.with_migrations(footprints.of(listed))
        return footprint, Crowd([footprint])

    def _between(self, sides: list[Side]) -> list[Hit]:
        outlines = [side.footprint for side in sides]
        pairs = [(sides[a], sides[b]) for a, b in footprints.meeting(outlines)]
        crowd, involved = Crowd(outlines), dict.fromkeys(itertools.chain(*pairs))
        self._each(([side.party], partial(side.meet_peers, crowd)) for side in involved)
        new = [pair for pair in pairs if _key(*pair) not in self.memory]
        known = [self._compare(*pair) for pair in pairs if _key(*pair) in self.memory]
        # Each commit is made once, before the threads that merge pairs ask for it.
        needed = dict.fromkeys(itertools.chain(*new))
        self._each(([side.party], side.as_it_is) for side in needed)
        behind = dict.fromkeys(side for pair in new if not _are_level(*pair) for side in pair)
        self._each(([side.party], side.caught_up) for side in behind)
        merged = self._each(([a.party, b.party], partial(self._compare, a, b)) for a, b in new)
        return list(itertools.chain(*known, *merged))

    def _compare(self, a: Side, b: Side) -> list[Hit]:
        names, addresses = [a.party.name, b.party.name], [a.party.address, b.party.address]
        found = self.memory.get(_key(a, b), partial(self._merge, a, b))
        return [Found._make(one).between(names, addresses) for one in found]

    def _merge(self, a: Side, b: Side) -> list[Found]:
        is_level = _are_level(a, b)
        ours, theirs = (side.as_it_is() if is_level else side.caught_up() for side in (a, b))
        trial = trial_merge.merge(self.bench, ours, theirs)
        found, shared = conflicts.textual(trial), a.footprint.paths & b.footprint.paths
        if a.tip != b.tip:  # What their two targets disagree on is not their doing.
            found = [one for one in found if one.path in shared]
        if shared - {conflict.path for conflict in trial.conflicts}:
            clashes = conflicts.inspected(self.bench, trial, a.fork if is_level else a.tip, ours)
            found += [one for one in clashes if a.tip == b.tip or one.path in b.footprint.paths]
        return found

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


def _key(a: Side, b: Side) -> str:
    return remembered.digest("pair", a.key, b.key)


def _are_level(a: Side, b: Side) -> bool:
    """Whether two sides start alike. If not, the target's commits would count as one side's."""
    return a.fork == b.fork and not (a.landed or b.landed)
