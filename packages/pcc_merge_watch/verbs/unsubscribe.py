from functools import partial

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, session_option, verb, zero_option
from pcc_merge_watch import options, subscriptions


@verb
@click.argument("names", metavar="BRANCH...", nargs=-1, required=True)
@click.option("--target", metavar="BRANCH", help="Only the subscription with this target.")
@click.option("--everyone", is_flag=True, help="End every session's subscription, not just yours.")
@session_option
@zero_option
def unsubscribe(
    caller: Caller, names: tuple[str, ...], target: str | None, everyone: bool, zero: bool
) -> Answer:
    """End a subscription.

    Example: pcc-merge-watch unsubscribe backend
    """
    remove = partial(subscriptions.remove, everyone=everyone)
    return Answer(options.for_each_branch(caller, names, target, zero, remove))
