"""How a batch of tasks ended, in a sentence."""

from collections import Counter

from pcc_common.system import clock, wording
from pcc_task.state.budgets import usd
from pcc_task.state.tasks import LANDED, PR_OPEN, SUCCEEDED, Task


def outcome(status: str, landing: str | None, *, must_land: bool) -> str:
    """Return the word for how a task ended. Its landing says more than that its agent succeeded."""
    if status == SUCCEEDED and (landing or must_land):
        return {LANDED: LANDED, PR_OPEN: "in a pull request"}.get(landing or "", "not landed")
    return status.replace("_", " ")


def of_batch(ended: list[Task]) -> str:
    """Count the tasks by how they ended, and add up time and cost, with those of their repairs."""
    own = [task for task in ended if not task.repair_of] or ended
    counts = Counter(outcome(t.status, t.landing, must_land=bool(t.land and t.path)) for t in own)
    repairs = len(ended) - len(own)
    repaired = f", with {wording.counted(repairs, 'repair')}" if repairs else ""
    wall = max(task.ended_at or 0 for task in ended) - min(task.created_at for task in ended)
    return (
        f"{wording.counted(len(own), 'task')}: "
        f"{', '.join(f'{n} {status}' for status, n in counts.items())}"
        f"{repaired}. "
        f"{clock.span(wall)} in all, {clock.span(sum(task.box_seconds for task in ended))} "
        f"of box time, {usd(sum(task.cost for task in ended))}."
    )
