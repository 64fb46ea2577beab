"""What landing and rebasing share: two ways to fail, and the shape of their records."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pcc_common.caller import Caller
from pcc_common.errors import PccError, Refused
from pcc_common.output import Record
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs.repos import Repo

CONFLICT, BLOCKED = "conflict", "blocked"


def record(kind: str, repo: Repo, fields: dict[str, Any], *, dry_run: bool) -> Record:
    lists = {name: list(fields[name]) for name in ("resolved", "conflicts")}
    return {"type": kind, "repo": repo.root, **fields, **lists, "dry_run": dry_run}


@contextmanager
def blocked_by_removal(caller: Caller, workspace: Workspace | None) -> Iterator[None]:
    """Turn an error into a refusal if WORKSPACE was removed meanwhile: git would not say so."""
    try:
        yield
    except (PccError, OSError) as error:
        if workspace and not isinstance(error, Refused):
            require_not_removed(caller, workspace)
        raise


def require_not_removed(caller: Caller, workspace: Workspace) -> Workspace:
    """Return WORKSPACE as it is now, or refuse if it has been removed."""
    now = workspaces.by_id(caller.db, workspace.id)
    if now and now.is_open and not now.step:
        return now
    way_out = f"See `pcc session restore {workspace.name}`."
    raise Refused(f"it was removed meanwhile. {way_out}", code="removed")
