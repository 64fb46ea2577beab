from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.vcs import repos
from pcc_merge_watch import options, pull_requests, tables, watches


@verb
@options.everywhere
def pulls(caller: Caller, everywhere: bool) -> Answer:
    """List the pull requests of watched branches.

    It shows what the last poll learnt, and does not use the network.

    Example: pcc-merge-watch pulls
    """
    db = tables.store(caller)
    found = [
        pull.record(repos.known_as(key), watch.name, watch.pull_at)
        for key in tables.scope(caller, everywhere)
        for watch in watches.stored(db, key)
        if not watch.has_ended and watch.pull_at and (pull := pull_requests.stored(watch))
    ]
    return Answer(found, empty="No pull requests as of the last poll.")
