"""What to test, land or refuse next, as a pure function of the verdicts so far.

The candidates form a chain, each replayed on the one before it. Testing the Nth tests the first N
together, so a position in the chain also stands for a batch. Position 0 is the target itself.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

TARGET = 0


class Policy(NamedTuple):
    batch: bool = False
    jobs: int = 1
    retries: int = 0


class Runs(NamedTuple):
    """The test runs of one commit."""

    passed: bool = False
    failures: int = 0


class Tally(NamedTuple):
    """What has become of the workspaces that were tested so far."""

    landed: int = 0
    blamed: int = 0
    set_aside: int = 0
    """Those that failed on a target that still fails by itself."""


class Verify(NamedTuple):
    """Test these positions at once."""

    positions: list[int]


class Publish(NamedTuple):
    """Move the target to this position."""

    position: int


class Reject(NamedTuple):
    """The first candidate has failed for good."""

    target_failing: bool


def batch_size(policy: Policy, tally: Tally, waiting: int) -> int:
    """Return how many of the WAITING workspaces to put in the chain."""
    if not policy.batch or tally.set_aside:
        return min(policy.jobs, waiting)
    if not tally.blamed:
        return waiting
    # A run tells most when it is as likely to pass as to fail.
    failure_rate = tally.blamed / (tally.landed + tally.blamed + 4)
    even_odds = math.log(0.5) / math.log(1 - failure_rate)
    return min(max(round(even_odds * policy.jobs), policy.jobs), waiting)


def decide(policy: Policy, runs: Sequence[Runs]) -> Verify | Publish | Reject:
    """Return the next step. RUNS has an entry for the target, then one for each candidate."""
    target, positions = runs[TARGET], range(1, len(runs))
    if policy.batch:
        passed = max((p for p in positions if runs[p].passed), default=0)
    else:
        passed = next((p - 1 for p in positions if not runs[p].passed), positions[-1])
    if passed:
        return Publish(passed)
    first_failed = next((p for p in positions if runs[p].failures), None)
    if first_failed is None:
        untested = [p for p in positions if not runs[p].passed]
        return Verify(_spread(untested, policy.jobs) if policy.batch else untested[: policy.jobs])
    wanted = [] if target.passed or target.failures > policy.retries else [TARGET]
    suspects = [p for p in range(1, first_failed) if not runs[p].passed]
    room = policy.jobs - len(wanted)
    if not suspects:
        wanted += [1] if runs[1].failures <= policy.retries else []
    elif policy.batch and not target.failures:
        # The last is left out: if all before it pass, it is the culprit.
        wanted += _spread([*suspects, first_failed], room + 1)[:-1]
    else:
        # On a target that fails, halving cannot find the work that makes it pass.
        wanted += suspects
    return Verify(wanted[: policy.jobs]) if wanted else Reject(target_failing=not target.passed)


def _spread(positions: list[int], parts: int) -> list[int]:
    """Cut POSITIONS into PARTS of about equal length, and return the last of each."""
    ends = {len(positions) * part // parts for part in range(1, parts + 1)}
    return [positions[end - 1] for end in sorted(ends) if end]
