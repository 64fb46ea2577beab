"""The settings of pcc-task."""

import json
import re
from collections.abc import Callable

from pcc_common.settings import Setting, choice, duration, whole

AGENTS = ("claude", "codex", "gemini")


def dollars(value: object) -> float:
    amount = str(value).strip().removeprefix("$")
    if not re.fullmatch(r"([0-9]{1,9}(\.[0-9]*)?|\.[0-9]+)(e-[0-9]+)?", amount):
        raise ValueError("must be an amount of dollars, such as 5 or 0.50")
    return float(amount)


def _prices(*names: str) -> Callable[[object], dict[str, float]]:
    def parse(value: object) -> dict[str, float]:
        try:
            table = json.loads(value) if isinstance(value, str) else value
            if isinstance(table, dict) and (not names or table.keys() == set(names)):
                return {name: dollars(price) for name, price in table.items()}
        except ValueError:
            pass
        raise ValueError(
            f"must be an object with a price for each of {', '.join(names) or 'its keys'}"
        )

    return parse


AGENT = Setting("task.agent", choice(*AGENTS), "claude", "The agent of a task.", needs_trust=True)
TIMEOUT = Setting("task.timeout", duration, 3600.0, "How long an agent may work on a task.")
GRACE = Setting(
    "task.grace",
    duration,
    3600.0,
    "How long a box outlives its task's timeout, should nobody be there to bring the work home.",
    needs_trust=True,
)
MAX_CONCURRENT = Setting(
    "task.maxConcurrent", whole(1, 1000), 3, "How many tasks of one batch run at once."
)
PER_TASK = Setting[float | None]("budget.perTask", dollars, None, "Dollars that one task may cost.")
DAILY = Setting[float | None]("budget.daily", dollars, None, "Dollars that a day's tasks may cost.")
MONTHLY = Setting[float | None](
    "budget.monthly", dollars, None, "Dollars that a month's tasks may cost."
)
BOX_RATES = Setting[dict[str, float]](
    "budget.boxRates", _prices(), {}, "Dollars an hour for a box, by provider.", needs_trust=True
)
TOKEN_PRICES = Setting[dict[str, float] | None](
    "budget.tokenPrices",
    _prices("input", "cached", "output"),
    None,
    "Dollars a million input, cached and output tokens, where an agent reports no cost.",
    needs_trust=True,
)
