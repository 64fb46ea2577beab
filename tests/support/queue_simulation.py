"""The landing queue's scheduler, driven by a function that stands for the test suite."""

import random
import statistics
from typing import NamedTuple

from pcc_merge.landing import scheduler
from pcc_merge.landing.scheduler import Runs, Tally


class Result(NamedTuple):
    landed: list
    blamed: list
    set_aside: list
    runs: int
    rounds: int
    """Wall time, in lengths of one run."""


def simulate(policy, changes, passes):
    """Land CHANGES. PASSES takes the set of those that a commit holds."""
    waiting, landed, blamed, aside = list(changes), [], [], []
    runs, count, rounds = [Runs()], 0, 0
    while waiting:
        if not any(run.failures for run in runs[1:]):
            tally = Tally(len(landed), len(blamed), len(aside))
            runs += [Runs()] * (1 + scheduler.batch_size(policy, tally, len(waiting)) - len(runs))
        match scheduler.decide(policy, runs):
            case scheduler.Verify(positions):
                assert 0 < len(set(positions)) == len(positions) <= policy.jobs
                count, rounds = count + len(positions), rounds + 1
                for p in positions:
                    green = passes({*landed, *waiting[:p]})
                    runs[p] = Runs(green, runs[p].failures + (not green))
            case scheduler.Publish(position):
                assert runs[position].passed
                landed += waiting[:position]
                waiting, runs = waiting[position:], runs[position:]
                if aside and policy.batch:
                    waiting, runs, aside = aside + waiting, runs[:1], []
            case scheduler.Reject(target_failing):
                (aside if target_failing else blamed).append(waiting.pop(0))
                runs = runs[:1]
    return Result(landed, blamed, aside, count, rounds)


def placements(policy, bad, *, flake_rate=0, times=20, seed=0):
    """Yield the bad ones and the result, for TIMES placements of BAD changes among 50."""
    for number in range(times):
        chance = random.Random(f"{seed} {number}")
        broken = set(chance.sample(range(50), bad))

        def passes(held, broken=broken, chance=chance):
            return not held & broken and chance.random() >= flake_rate

        yield broken, simulate(policy, range(50), passes)


def mean(field, policy, bad, **options):
    return statistics.mean(getattr(r, field) for _, r in placements(policy, bad, **options))
