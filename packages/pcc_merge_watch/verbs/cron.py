import click

from pcc_common.caller import Caller
from pcc_common.cli import DURATION, Answer, verb
from pcc_common.settings.shared import INTERVAL
from pcc_merge_watch import crontab


@verb
@click.option("--interval", type=DURATION, help="How often, such as 5m; every minute by default.")
@click.option("--rebase", is_flag=True, help="Pipe the merges into `pcc-merge rebase -`.")
def install(caller: Caller, interval: float | None, rebase: bool) -> Answer:
    """Have cron poll every known repository. Other lines are left as they are.

    Example: pcc-merge-watch cron install --interval 5m --rebase
    """
    line = crontab.line_for(caller.config.get(INTERVAL) if interval is None else interval, rebase)
    crontab.put(line)
    return Answer([crontab.record(line)], view="sheet")


@verb
def remove(caller: Caller) -> Answer:
    """Take pcc's line out of the crontab.

    Example: pcc-merge-watch cron remove
    """
    crontab.put(None)
    return Answer([crontab.record(None)], view="sheet")


@verb
def show(caller: Caller) -> Answer:
    """Show pcc's line; exit 1 if there is none.

    Example: pcc-merge-watch cron show
    """
    line = crontab.installed()
    return Answer([crontab.record(line)], yes=line is not None, view="sheet")


cron = click.Group(
    "cron",
    [install, remove, show],
    help="Poll from cron.\n\nExample: pcc-merge-watch cron install --rebase",
)
