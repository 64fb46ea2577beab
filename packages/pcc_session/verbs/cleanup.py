import time
from collections.abc import Iterator

import click

from pcc_common.caller import Caller
from pcc_common.cli import DURATION, Answer, verb, zero_option
from pcc_common.errors import PccError, explain
from pcc_common.output import Record
from pcc_common.settings.shared import RETENTION
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log
from pcc_session import records
from pcc_session.cleanup import batches, reclaiming, retention
from pcc_session.recovery import interrupted
from pcc_session.registry import registration
from pcc_session.removal import removal
from pcc_session.workspace import spares


@verb
@click.argument("names", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Say what would be done, and change nothing.")
@click.option("--purge", is_flag=True, help="Also delete saved work that never landed, for good.")
@click.option("--older-than", type=DURATION, help="Instead of the setting cleanup.retention.")
@zero_option
def cleanup(
    caller: Caller,
    names: tuple[str, ...],
    dry_run: bool,
    purge: bool,
    older_than: float | None,
    zero: bool,
) -> Answer:
    """End dead sessions, reclaim empty and merged workspaces, and let old history go.

    A workspace with work, or with a live session, is kept; if it was named, the status is 1.
    --purge deletes what was saved of removed workspaces: of NAMES at once, and otherwise of those
    past the retention.

    Example: pcc-session cleanup --dry-run
    """

    def one(there: Caller, name: str) -> Workspace:
        workspace = workspaces.require(there.db, there.repo.key, name)
        if workspace.is_open:
            if not dry_run:
                registration.end_dead(there.db, there.repo.key)
            workspace = reclaiming.reclaim(there, workspace, dry_run=dry_run)
        if purge and not dry_run:
            retention.purge_one(there, workspace)
        return workspace._replace(reason="purged") if purge else workspace

    if names:
        return Answer(batches.each(caller, names, zero, one))
    age = caller.config.get(RETENTION) if older_than is None else older_than
    return Answer(_everything(caller, age, dry_run, purge), empty="Nothing to reclaim.")


def _everything(
    caller: Caller, age: float, dry_run: bool, purge: bool
) -> Iterator[Record | PccError]:
    db, repo_key, before = caller.db, caller.repo.key, time.time() - age
    if dry_run:
        log.say("a dry run: nothing is changed.")
    else:
        interrupted.recover(caller)
        spares.trim(caller)
    for session in (registration.dead if dry_run else registration.end_dead)(db, repo_key):
        log.say(
            f"{session.name} is dead, so its session {'would end' if dry_run else 'has ended'}."
        )
    for workspace in workspaces.open_in(db, repo_key):
        if workspace.kept or records.workspace(db, workspace)["state"] == workspaces.ACTIVE:
            continue
        try:
            yield records.workspace(db, reclaiming.reclaim(caller, workspace, dry_run=dry_run))
        except removal.Kept as kept:
            log.say(str(kept))
        except (PccError, OSError) as error:
            yield explain(error)
    for workspace in retention.expire(caller, before, purge=purge, dry_run=dry_run):
        yield records.workspace(db, workspace._replace(reason="purged"))
