"""Landing a branch or a worktree that pcc did not make. It is a workspace only for that long."""

from collections.abc import Sequence

from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.inputs import Item
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log
from pcc_common.tools import Sibling
from pcc_merge import workspace_lookup
from pcc_merge.landing.outcomes import Outcome
from pcc_merge.pulls import pushes

_SESSION = Sibling("session", used_by=__name__)


class Borrowed:
    """The workspaces that one command has had made for what it was given."""

    def __init__(self) -> None:
        self._made: list[tuple[Caller, str]] = []

    def find(self, caller: Caller, item: Item) -> Workspace | None:
        """Like `workspace_lookup.find`, but a name may also be a branch's or a worktree's."""
        try:
            known = workspace_lookup.find(caller, item)
        except UsageError as error:
            if error.code == "not_found" and (borrowed := self._borrow(caller, item.value)):
                return borrowed
            raise
        is_named = not item.record or item.record.get("reason") == workspaces.FOUND
        if known and is_named and known.may_be_outlived_by(item.value):
            return self._borrow(caller, item.value) or known
        return known

    def give_back(self, outcomes: Sequence[Outcome], *, dry_run: bool) -> None:
        """Forget them. A worktree that failed to land stays, for `status` and for a repair.

        So does any with a pull request, which is followed until it merges.
        """
        failed = {o.workspace_id for o in outcomes if o.has_failed and o.code != "empty"}
        for caller, workspace_id in self._made:
            workspace = workspaces.by_id(caller.db, workspace_id)
            if not workspace or not workspace.is_open or pushes.of(caller, workspace):
                continue
            if workspace_id in failed and not dry_run:
                if workspace.borrowed == workspaces.WORKTREE:
                    continue
                log.say(f"`pcc new --branch {workspace.branch}` puts an agent on that branch.")
            reply = _SESSION.ask("discard", workspace_id, directory=caller.repo.root)
            if reply.error:
                log.say(str(reply.error))

    def _borrow(self, caller: Caller, name: str) -> Workspace | None:
        reply = _SESSION.ask("create", f"--found={name}", directory=caller.repo.root)
        if reply.error and reply.error.code != "not_found":
            raise reply.error
        if not reply.records:
            return None
        self._made.append((caller, reply.records[0]["id"]))
        return workspaces.by_id(caller.db, reply.records[0]["id"])
