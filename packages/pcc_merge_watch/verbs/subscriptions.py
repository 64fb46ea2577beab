from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_merge_watch import options, tables
from pcc_merge_watch.subscriptions import select


@verb
@options.everywhere
def subscriptions(caller: Caller, everywhere: bool) -> Answer:
    """List who is waiting for which branch.

    Example: pcc-merge-watch subscriptions
    """
    db = tables.store(caller)
    found = [record for key in tables.scope(caller, everywhere) for record in select(db, key)]
    return Answer(found, empty="No subscriptions. Workspaces are watched without one.")
