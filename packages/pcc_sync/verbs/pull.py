import re
from contextlib import closing

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import UsageError
from pcc_common.system import locks
from pcc_sync import options
from pcc_sync.local.patterns import Patterns
from pcc_sync.pull.pulling import Limits, Pull
from pcc_sync.remote.remote_side import Far
from pcc_sync.remote.transport import Transport
from pcc_sync.report import Report


@verb
@click.argument("src")
@click.argument("dest")
@options.via
@click.option("--archive", is_flag=True, help="Keep a tar.gz at DEST, with SRC as its top entry.")
@click.option("--archive-folder", is_flag=True, help="The same, but a file arrives as it is.")
@click.option("--delete", is_flag=True, help="Remove what is gone there and unchanged here.")
@options.exclude
@click.option(
    "--max-files",
    type=click.IntRange(min=1),
    default=200_000,
    metavar="N",
    help="Refuse a folder with more entries. Default: 200000.",
)
@click.option("--max-size", default="4G", metavar="SIZE", help="Fetch no more. Default: 4G.")
@options.dry_run
@options.verbose
def pull(
    caller: Caller,
    src: str,
    dest: str,
    via: str | None,
    archive: bool,
    archive_folder: bool,
    delete: bool,
    exclude: tuple[str, ...],
    max_files: int,
    max_size: str,
    dry_run: bool,
    verbose: bool,
) -> Answer:
    """Fetch the far file SRC to DEST, or the contents of the far folder SRC into DEST.

    Where both sides changed since the last sync, both versions are kept and the status is 1.

    Example: pcc-sync pull app/dist dist --via 'ssh build-host'
    """
    if (archive or archive_folder) and delete:
        raise UsageError("--archive and --delete exclude each other. Give one.")
    limits, patterns = Limits(max_files, _bytes(max_size)), Patterns(exclude, "--exclude")
    side = Far(Transport(via, caller.directory), options.given(src))
    report = Report("pull", dry_run=dry_run, verbose=verbose)
    packed = ("folder", "file") if archive else ("folder",) if archive_folder else ()
    with locks.hold("sync", side.lock_key), closing(side.transport):
        job = Pull(side, options.local_path(caller, dest), patterns, limits, report, packed)
        job.run(delete=delete)
    return report.answer()


def _bytes(size: str) -> int:
    if not (found := re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?(?:([KMGT])I?)?B?", size.upper())):
        raise UsageError(f"{size!r} is not a size. Write 500K, 20M, 4G or a number of bytes.")
    return int(float(found[1]) * (1 << 10 * " KMGT".index(found[2] or " ")))
