"""Doing one thing to each of several named workspaces. One failure does not stop the rest."""

from collections.abc import Callable, Iterable, Iterator

from pcc_common import inputs
from pcc_common.caller import Caller
from pcc_common.errors import PccError, explain
from pcc_common.output import Record
from pcc_common.state.workspaces import Workspace
from pcc_session import records
from pcc_session.recovery import interrupted


def each(
    caller: Caller, names: Iterable[str], zero: bool, act: Callable[[Caller, str], Workspace]
) -> Iterator[Record | PccError]:
    for item in inputs.expand(names, "name", zero=zero):
        record = item.record or {}
        if record.get("path", "") is None:  # A task that changed nothing has no workspace.
            continue
        # A name may since have passed to another workspace.
        exact = (
            record.get("id") if record.get("type") == "workspace" else record.get("workspace_id")
        )
        try:
            there = caller.at(item.repo)
            interrupted.recover(there)
            yield records.workspace(there.db, act(there, str(exact or item.value)))
        except (PccError, OSError) as error:
            yield explain(error)
