"""The scheduler, by simulation: 50 changes wait, and every test run takes equally long."""

import random
import statistics

import pytest

from pcc_merge.landing.scheduler import Policy
from support.queue_simulation import mean, placements, simulate

BATCH = Policy(batch=True)
POLICIES = [
    Policy(batch, jobs, retries) for batch in (0, 1) for jobs in (1, 4) for retries in (0, 2)
]


@pytest.mark.parametrize(("bad", "most"), [(0, 1), (2, 16), (5, 30), (15, 54)])
def test_a_batch_needs_few_runs(bad, most):
    assert mean("runs", BATCH, bad) <= most


def test_four_jobs_find_two_culprits_in_nine_test_lengths():
    assert mean("rounds", Policy(batch=True, jobs=4), 2) <= 9


def test_without_batches_each_has_its_own_run_and_jobs_share_the_time():
    assert (mean("runs", Policy(), 0), mean("rounds", Policy(jobs=5), 0)) == (50, 10)


@pytest.mark.parametrize("policy", POLICIES)
def test_the_same_land_as_one_by_one_though_some_fail_only_together(policy):
    for seed in range(30):
        chance = random.Random(seed)
        faults = [set(chance.sample(range(50), chance.randint(1, 3))) for _ in range(seed % 9)]

        def passes(held, faults=faults):
            return not any(fault <= held for fault in faults)

        expected = []
        for change in range(50):
            expected += [change] if passes({*expected, change}) else []
        result = simulate(policy, range(50), passes)
        assert (result.landed, result.set_aside) == (expected, [])


@pytest.mark.parametrize("batch", [False, True])
def test_one_retry_all_but_ends_the_refusal_of_good_work_by_flaky_tests(batch):
    def refused(retries):
        results = placements(Policy(batch, 1, retries), 5, flake_rate=0.05, times=200)
        return statistics.mean(50 - len(bad) - len(result.landed) for bad, result in results)

    assert refused(1) <= 0.2 < refused(0)


@pytest.mark.parametrize("policy", POLICIES)
def test_a_failing_target_blames_nobody_and_takes_the_work_that_mends_it(policy):
    hopeless = simulate(policy, range(10), lambda held: False)
    assert (hopeless.blamed, len(hopeless.set_aside)) == ([], 10)
    mended = simulate(policy, range(10), lambda held: 4 in held and 7 not in held)
    assert mended.blamed == [7]
    assert set(mended.landed) == set(range(0 if policy.batch else 4, 10)) - {7}
