import re
import time

import click

from pcc_common import output
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import UsageError
from pcc_task.planning import cost_reports
from pcc_task.state import tasks


@verb
@click.option("--month", metavar="YYYY-MM", help="By default this one.")
@click.option(
    "--by",
    type=click.Choice(["provider", "repo", "task"]),
    default="provider",
    help="What to sum by; by default the provider.",
)
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV for a spreadsheet.")
def usage(caller: Caller, month: str | None, by: str, as_csv: bool) -> Answer:
    """Say what a month's tasks have cost, in all repositories.

    Example: pcc-task usage --month 2026-01 --by repo --csv > january.csv
    """
    found = re.fullmatch(r"([0-9]{4})-(0?[1-9]|1[0-2])", month or time.strftime("%Y-%m"))
    if not found:
        raise UsageError(f"{month!r} is not a month. Write it like {time.strftime('%Y-%m')}.")
    records = cost_reports.usage(caller.db.require(tasks.SCHEMA), f"{found[1]}-{found[2]:0>2}", by)
    if as_csv:
        output.write(cost_reports.as_csv(records))
        return Answer()
    return Answer(records, empty="No task ran in that month.")
