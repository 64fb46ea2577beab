import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_merge_watch import merges, options, tables


@verb
@click.option(
    "--since", type=click.IntRange(0, 2**63 - 1), default=0, metavar="ID", help="Only later merges."
)
@click.option("-n", "--limit", type=click.IntRange(0), metavar="N", help="Only the latest N.")
@options.everywhere
def events(caller: Caller, since: int, limit: int | None, everywhere: bool) -> Answer:
    """Replay the merges that polls have recorded, oldest first.

    Example: pcc-merge-watch events --since 12
    """
    db = tables.store(caller)
    if everywhere or not caller.in_repository:
        found = merges.select(db, "id > ?", since)
    else:
        found = merges.select(db, "id > ? AND repo = ?", since, caller.repo.key)
    skipped = 0 if limit is None else max(len(found) - limit, 0)
    return Answer(
        found[skipped:], empty="No merges recorded. `pcc merge-watch poll` looks for them."
    )
