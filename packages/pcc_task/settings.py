"""The settings of pcc-task."""

from pcc_common import agents
from pcc_common.settings import Setting, choice, dollars, duration, prices, whole

AGENTS = agents.NAMES


AGENT = Setting(
    "task.agent", choice(*AGENTS), agents.DEFAULT, "The agent of a task.", needs_trust=True
)
TIMEOUT = Setting("task.timeout", duration, 3600.0, "How long an agent may work on a task.")
GRACE = Setting(
    "task.grace",
    duration,
    3600.0,
    "How long a box outlives its task's timeout, should nobody be there to bring the work home.",
    needs_trust=True,
)
STALL = Setting(
    "task.stall",
    duration,
    900.0,
    "How long an agent may make no progress, with no tool running, before it is resumed.",
)
STALL_RETRIES = Setting(
    "task.stallRetries", whole(0, 100), 2, "How often a task's stalled agent is resumed."
)
MAX_WAIT = Setting(
    "task.maxWait", duration, 12 * 3600.0, "How long in all a task may wait out rate limits."
)
MAX_CONCURRENT = Setting(
    "task.maxConcurrent", whole(1, 1000), 3, "How many tasks of one batch run at once."
)
PER_TASK = Setting[float | None]("budget.perTask", dollars, None, "Dollars that one task may cost.")
DAILY = Setting[float | None]("budget.daily", dollars, None, "Dollars that a day's tasks may cost.")
MONTHLY = Setting[float | None](
    "budget.monthly", dollars, None, "Dollars that a month's tasks may cost."
)
TOKEN_PRICES = Setting[dict[str, float] | None](
    "budget.tokenPrices",
    prices("input", "cached", "output"),
    None,
    "Dollars a million input, cached and output tokens, where an agent reports no cost.",
    needs_trust=True,
)
