import click

from pcc_common import errors
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb, zero_option
from pcc_common.output import Record
from pcc_merge_watch import options, status_query


@verb
@click.argument("names", metavar="[BRANCH]...", nargs=-1)
@options.target
@options.offline
@zero_option
def status(
    caller: Caller, names: tuple[str, ...], target: str | None, offline: bool, zero: bool
) -> Answer:
    """Say whether a branch is merged; exit 1 if not.

    By default the current one. Squashes and rebases count, here or on the remote.

    Example: pcc-merge-watch status backend && echo merged
    """
    if not names:
        if not (current := caller.checkout.branch):
            raise errors.UsageError("no branch is checked out here. Name one.")
        names = (current,)

    def ask(there: Caller, name: str, target: str | None) -> list[Record | int]:
        record = status_query.status(there, name, target, offline)
        return [errors.YES if record["merged"] else errors.NO, record]

    return Answer(options.for_each_branch(caller, names, target, zero, ask))
