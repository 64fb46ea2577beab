"""One checkout as the radar sees it: what it changes, and a commit that holds all of its work."""

import os
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.state import sessions, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git, repos
from pcc_common.vcs.repos import Checkout
from pcc_common.work import snapshots
from pcc_merge import history, trial_merge, workspace_lookup
from pcc_merge.memory_repo import Workbench
from pcc_merge.radar import footprints
from pcc_merge.radar.footprints import Footprint
from pcc_merge.trial_merge import Conflict, Trial

_HEAD_LINE = "# branch.oid "


class Party(NamedTuple):
    name: str
    address: str
    checkout: Checkout
    workspace: Workspace | None


def parties(caller: Caller) -> list[Party]:
    """Every open workspace, and every other checkout in which a session is live."""
    found = {
        workspace.path: Party(workspace.name, workspace.id, checkout, workspace)
        for workspace in workspace_lookup.with_work(caller)
        if (checkout := workspace.checkout)
    }
    for session in sessions.live(caller.db, caller.repo.key):
        if not workspaces.is_scratch(session.name) and (checkout := repos.at(session.path)):
            found.setdefault(session.path, Party(session.name, session.address, checkout, None))
    return sorted(found.values(), key=lambda party: party.name)


class Side:
    def __init__(self, bench: Workbench, party: Party, target: str, tip: str) -> None:
        self.party, self.target, self.tip = party, target, tip
        self._bench = bench
        self._key = bench.repo.key
        top = party.checkout.path
        status = git.fields(top, *snapshots.STATUS, "--branch", "--no-ahead-behind")
        self.head = status[0].removeprefix(_HEAD_LINE)
        self._work = snapshots.changes(party.checkout, status)
        self.fork = tip if self.head == tip else git.text(self._key, "merge-base", self.head, tip)
        changes = {} if self.head == self.fork else bench.changed(self.fork, self.head)
        for change in self._work:
            changes[change.path] = "M" if os.path.lexists(os.path.join(top, change.path)) else "D"
        self.footprint = footprints.of(changes, top)
        self.conflicts: list[Conflict] = []
        """With its target, once `meet_target` has been called."""
        self.has_landed_work = False
        self._trial: Trial | None = None
        self._onto = tip
        self._as_it_is: str | None = None
        self._caught_up: str | None = None

    # Not cached_property: in Python 3.11 that would let one thread at a time into all instances.
    def as_it_is(self) -> str:
        if self._as_it_is is None:
            if self._work:
                tree = snapshots.tree(self.party.checkout, self._work, env=self._bench.objects)
            self._as_it_is = self._bench.commit(tree, self.head) if self._work else self.head
        return self._as_it_is

    def meet_target(self, moved: Footprint, landings: dict[str, str]) -> None:
        """MOVED is what the target has changed since the fork."""
        if not self.footprint.meets(moved):
            return
        if landings and self.head != self.fork:
            commits = history.ahead(self._key, self.head, self.tip)
            landed = history.landed_among(self._key, commits, self.tip, landings)
            self._onto = history.grafted(self._bench, self.tip, landed)
            self.has_landed_work = bool(landed)
        self._trial = trial_merge.merge(self._bench, self.as_it_is(), self._onto)
        self.conflicts = self._trial.conflicts
        # The target may have renamed its files, or have some of its changes already.
        changes = self._bench.changed(self.tip, self._trial.tree)
        self.footprint = footprints.of(changes, self.party.checkout.path)

    def caught_up(self) -> str:
        """Its work merged with its target, and its own lines where the two conflict."""
        if self.fork == self.tip:
            return self.as_it_is()
        if self._caught_up is None:
            trial = self._trial or trial_merge.merge(self._bench, self.as_it_is(), self._onto)
            entries = {
                conflict.path: self._bench.store(conflict.mode, _favouring_ours(conflict.texts))
                for conflict in trial.conflicts
                if conflict.mode and conflict.texts
            }
            tree = self._bench.edited(trial.tree, entries)
            self._caught_up = self._bench.commit(tree, self.as_it_is(), self._onto)
        return self._caught_up


def _favouring_ours(texts: tuple[bytes, bytes, bytes]) -> bytes:
    from pcc_merge.resolver import hunks

    return hunks.git_merge(hunks.Versions(*texts), ("", "", ""), 7, "--ours")
