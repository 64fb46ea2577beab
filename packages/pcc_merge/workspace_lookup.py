"""From names and piped records to workspaces."""

from collections.abc import Iterable, Iterator

from pcc_common import inputs
from pcc_common.caller import Caller
from pcc_common.errors import Refused, UsageError
from pcc_common.inputs import Item
from pcc_common.state import sessions, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs.repos import Checkout
from pcc_common.work import snapshots

SCRATCH = workspaces.SCRATCH


def with_work(caller: Caller) -> list[Workspace]:
    found = workspaces.open_in(caller.db, caller.repo.key)
    return [workspace for workspace in found if not workspaces.is_scratch(workspace.name)]


def parked(caller: Caller) -> list[Workspace]:
    """Return those with no live session, whatever their stored state: an agent may be dead."""
    occupied = {session.path for session in sessions.live(caller.db, caller.repo.key)}
    ours = (workspace for workspace in with_work(caller) if not workspace.lands_only_by_name)
    return [w for w in ours if w.path not in occupied and w.checkout]


def occupied(caller: Caller) -> list[Workspace]:
    """Return those in which a session is live."""
    paths = {session.path for session in sessions.live(caller.db, caller.repo.key)}
    return [workspace for workspace in with_work(caller) if workspace.path in paths]


def is_ready(caller: Caller, workspace: Workspace, idle: bool) -> bool:
    """Return whether it is parked or, with IDLE, has only idle agents and nothing uncommitted."""
    checkout = workspace.checkout if workspace.is_open and not workspace.step else None
    if not checkout:
        return False
    if not (present := sessions.live_in(caller.db, caller.repo.key, checkout.path)):
        return True
    are_idle = idle and all(session.activity == sessions.IDLE for session in present)
    return are_idle and not checkout.operation and not snapshots.changes(checkout)


def items(arguments: Iterable[str], *also: str, zero: bool) -> Iterator[Item]:
    """Yield names, and records that can stand for a workspace or are of the types ALSO."""
    # Not by `name`, which may be null in a record that must not be passed over.
    types = ("task", "workspace", "session", "landing", *also)
    for item in inputs.expand(arguments, "type", types=types, zero=zero):
        name = item.record and (item.record.get("name") or item.record.get("branch"))
        yield Item(str(name), item.record) if item.record else item


def find(caller: Caller, item: Item) -> Workspace | None:
    """Return ITEM's workspace, or None for a task that changed nothing or a lone session."""
    record = item.record or {}
    kind = record.get("type")
    if kind == "task" and record.get("branch", "") is None:
        return None
    if kind == "session" and record.get("workspace_id", "") is None:
        return None
    # A name may have been changed, or used again, since the record was printed.
    known = record.get("id" if kind == "workspace" else "workspace_id")
    found = workspaces.by_id(caller.db, known) if isinstance(known, str) else None
    if not found and isinstance(path := record.get("path"), str):
        found = workspaces.at(caller.db, caller.repo.key, path)
    found = found or named(caller, item.value)
    if not workspaces.is_scratch(found.name):
        return found
    if record:
        return None
    raise UsageError(f"{found.name} is where `land` runs tests. Name a workspace that holds work.")


def named(caller: Caller, name: str) -> Workspace:
    """Find a workspace by its name or id, its branch, or the id of a session in it."""
    key = caller.repo.key
    if found := workspaces.find(caller.db, key, name):
        return found
    session = sessions.find(caller.db, key, name)
    for workspace in with_work(caller):
        if workspace.branch == name or (session and session.address == workspace.id):
            return workspace
    return workspaces.require(caller.db, key, name)


def checkout_of(workspace: Workspace) -> Checkout:
    if not workspace.is_open:
        raise Refused(f"it is {workspace.state}. See `pcc session restore {workspace.name}`.")
    if workspace.step:
        raise Refused("pcc-session is changing it. Try again, or run `pcc cleanup`.")
    if checkout := workspace.checkout:
        return checkout
    raise Refused(f"its folder {workspace.path} is gone. Run `pcc doctor`.")
