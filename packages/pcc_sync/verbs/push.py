from contextlib import closing

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.system import locks
from pcc_sync import options
from pcc_sync.local.selection import Selection
from pcc_sync.push import pushing
from pcc_sync.remote.remote_side import Far
from pcc_sync.remote.transport import Transport
from pcc_sync.report import Report


@verb
@click.argument("src")
@click.argument("dest")
@options.via
@click.option("--delete", is_flag=True, help="Remove what an earlier push sent and is gone here.")
@options.include
@options.exclude
@options.dry_run
@options.verbose
def push(
    caller: Caller,
    src: str,
    dest: str,
    via: str | None,
    delete: bool,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    dry_run: bool,
    verbose: bool,
) -> Answer:
    """Send the files of SRC that differ to the folder DEST.

    A file that was changed there gets the local version back, and is reported.

    Example: pcc-sync push . app --via 'ssh build-host'
    """
    side = Far(Transport(via, caller.directory), options.given(dest))
    report = Report("push", dry_run=dry_run, verbose=verbose)
    with locks.hold("sync", side.lock_key), closing(side.transport):
        selection = Selection(options.local_path(caller, src), options.rules(include, exclude))
        pushing.push(selection, side, report, delete=delete)
    return report.answer()
