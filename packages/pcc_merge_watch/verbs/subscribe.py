import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, session_option, verb, zero_option
from pcc_common.output import Record
from pcc_merge_watch import options, subscriptions


@verb
@click.argument("names", metavar="BRANCH...", nargs=-1, required=True)
@options.target
@session_option
@zero_option
def subscribe(caller: Caller, names: tuple[str, ...], target: str | None, zero: bool) -> Answer:
    """Ask to be told when a branch or a workspace merges.

    The notice goes to the session's inbox, from the next poll that sees the merge. Without a
    session, only that poll's output tells.

    Example: pcc-merge-watch subscribe backend
    """

    def add(there: Caller, name: str, target: str | None) -> list[Record]:
        return [subscriptions.add(there, name, target)]

    return Answer(options.for_each_branch(caller, names, target, zero, add))
