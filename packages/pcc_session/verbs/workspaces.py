import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.state import workspaces as table
from pcc_common.system import clock, log
from pcc_session import records
from pcc_session.checkout import measuring
from pcc_session.recovery import interrupted, rebuilding

_LAST_ACTED = """
    SELECT address, max(max(activity_since, coalesce(ended_at, 0))) FROM sessions
    WHERE repo = ? GROUP BY address
"""


@verb
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--all", "with_ended", is_flag=True, help="Also ended ones, and land's scratch.")
@click.option("--disk", is_flag=True, help="Measure the room that each takes.")
@click.option("--quick", is_flag=True, help="Leave out ahead, behind, dirty and about.")
@click.option("--found", "with_found", is_flag=True, help="Also other worktrees that hold work.")
def workspaces(
    caller: Caller,
    names: tuple[str, ...],
    with_ended: bool,
    disk: bool,
    quick: bool,
    with_found: bool,
) -> Answer:
    """List workspaces, or only NAMES, with when each was last used and what it is about.

    Example: pcc-session workspaces --disk
    """
    interrupted.recover(caller)
    db, repo = caller.db, caller.repo
    found = table.open_in(db, repo.key)
    if with_ended:
        ended = "repo = ? AND state IN (?, ?)"
        found += table.select(db, ended, repo.key, table.LANDED, table.DISCARDED)
    if names:
        found = [w for w in found if w.name in names or w.id in names]
    elif not with_ended:
        found = [w for w in found if not table.is_scratch(w.name) or w.state == table.ACTIVE]
    listed = [records.workspace(db, workspace) for workspace in found]
    if not quick:
        for record, measure in zip(listed, measuring.measure_all(caller, found), strict=True):
            record.update(measure._asdict())
    if with_found:
        from pcc_session.workspace import found_work

        for other, measure in found_work.with_work(caller):
            if not names or other.name in names or other.id in names:
                found.append(other)
                listed.append(records.workspace(db, other) | measure._asdict())
    acted = dict(db.execute(_LAST_ACTED, [repo.key]).fetchall())
    for record, workspace in zip(listed, found, strict=True):
        times = (workspace.created_at, workspace.ended_at or 0, acted.get(workspace.id, 0))
        record["active_at"] = clock.stamp(max(times))
        if disk and workspace.is_open:
            record["disk_bytes"] = measuring.disk_bytes(workspace.path)
    forgotten = [] if names and len(found) >= len(names) else rebuilding.forgotten(caller)
    if lost := ", ".join(sorted(mark["name"] for _, mark in forgotten)):
        log.say(f"the store does not know the worktrees of {lost}. Run `pcc session rebuild`.")
    return Answer(listed, empty="No workspaces. A second `claude-parallel` here makes one.")
