"""Providing a workspace that is ready to work in: a spare if there is one, else a new one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state import event_kinds, events, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_session.checkout import template
from pcc_session.workspace import creation, spares


class Made(NamedTuple):
    workspace: Workspace
    failure: PccError | None
    """Why its set-up failed. It stays all the same, and clean-up leaves it alone."""


@contextmanager
def making(caller: Caller, wish: creation.Wish) -> Iterator[Made]:
    """Make a workspace. It counts as made, and is safe from roll-back, once the block ends."""
    workspace = creation.plan(caller, wish)
    with creation.rolled_back_on_failure(caller, workspace.id):
        spare = spares.take(caller, workspace, wish) if wish.set_up and not wish.branch else None
        workspace = spare or creation.build(caller, workspace, wish)
    with creation.rolled_back_on_failure(caller, workspace.id):
        failure = template.apply(caller, workspace, if_changed=True) if wish.set_up else None
        if failure:
            workspace = workspaces.update(caller.db, workspace, kept=True)
        with caller.db.transaction():
            text = f"{workspace.name} was made at {workspace.path}"
            events.post(
                caller.db,
                workspace.repo,
                event_kinds.WORKSPACE_CREATED,
                text,
                sender=workspace.name,
            )
            yield Made(workspaces.update(caller.db, workspace, step=None, step_by=None), failure)
