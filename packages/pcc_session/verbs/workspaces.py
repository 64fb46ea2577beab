from concurrent.futures import ThreadPoolExecutor

import click

from pcc_common import branches
from pcc_common import workspaces as table
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_session import measuring, reclaiming, records, recovery


@verb
@click.option("--all", "with_ended", is_flag=True, help="Also landed and discarded ones.")
@click.option("--disk", is_flag=True, help="Measure the room that each takes.")
@click.option("--quick", is_flag=True, help="Leave out ahead, behind and dirty, which need git.")
def workspaces(caller: Caller, with_ended: bool, disk: bool, quick: bool) -> Answer:
    """List workspaces, with how far each is ahead of and behind its target.

    Example: pcc-session workspaces --disk
    """
    recovery.recover(caller)
    db, repo = caller.db, caller.repo
    found = [reclaiming.follow_move(caller, w) for w in table.open_in(db, repo.key)]
    if with_ended:
        found += table.select(
            db, "repo = ? AND state IN (?, ?)", repo.key, table.LANDED, table.DISCARDED
        )
    listed = [records.workspace(db, workspace) for workspace in found]
    if not quick:
        tips = {
            name: next(iter(branches.tips(repo, name).values()), None)
            for name in {w.target for w in found}
        }
        with ThreadPoolExecutor() as pool:
            measures = pool.map(lambda w: measuring.measure(w, tips[w.target]), found)
            listed = [
                record | measure._asdict() for record, measure in zip(listed, measures, strict=True)
            ]
    for record, workspace in zip(listed, found, strict=True):
        if disk and workspace.is_open:
            record["disk_bytes"] = measuring.disk_bytes(workspace.path)
    return Answer(listed, empty="No workspaces. A second `claude-parallel` here makes one.")
