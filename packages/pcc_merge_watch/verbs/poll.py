import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_merge_watch import options, polling


@verb
@options.everywhere
@options.offline
@click.option(
    "--quiet", is_flag=True, help="Record and deliver, and leave printing to the next poll."
)
def poll(caller: Caller, everywhere: bool, offline: bool, quiet: bool) -> Answer:
    """Look once for new merges, and tell the subscribers.

    Example: pcc-merge-watch poll | pcc-merge rebase -
    """
    if everywhere:
        from pcc_merge_watch import crontab

        crontab.rotate_log()
    found = polling.poll_all(caller, everywhere=everywhere, offline=offline, quiet=quiet)
    return Answer(found, empty=None if quiet else "No new merges.")
