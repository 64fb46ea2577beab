import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.system import log
from pcc_sync import options
from pcc_sync.local.selection import Selection
from pcc_sync.report import Report


@verb
@click.argument("directory", metavar="[DIR]", default=".")
@click.option("--all", "everything", is_flag=True, help="Also name what is withheld or excluded.")
@options.include
@options.exclude
def list_(
    caller: Caller,
    directory: str,
    everything: bool,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
) -> Answer:
    """List the files of DIR that a push would take.

    Example: pcc-sync list --all
    """
    selection = Selection(options.local_path(caller, directory), options.rules(include, exclude))
    report = Report("list", verbose=everything)
    report.source = selection.root
    for name, size in sorted((name, status.st_size) for name, status in selection.examine()):
        report.carried(name, "listed", size)
    report.left_out(selection.left_out, named=everything)
    secrets = sorted(name for name, reason in selection.left_out.items() if reason == "secret")
    if secrets and not everything:
        log.say(f"withheld as secrets: {', '.join(secrets)}. --include sends them.")
    return report.answer()
