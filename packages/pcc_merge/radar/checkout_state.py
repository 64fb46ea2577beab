"""One checkout as the radar sees it: what it changes, and a commit of the work that it shares."""

from functools import partial
from typing import Any, NamedTuple

from pcc_common.caller import Caller
from pcc_common.state import sessions, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git, repos
from pcc_common.vcs.repos import Checkout
from pcc_merge import history, trial_merge, workspace_lookup
from pcc_merge.memory_repo import Workbench
from pcc_merge.radar import conflicts, footprints, remembered
from pcc_merge.radar.conflicts import Found
from pcc_merge.radar.footprints import Crowd, Footprint
from pcc_merge.radar.remembered import Remembered
from pcc_merge.radar.uncommitted import Uncommitted


class Party(NamedTuple):
    name: str
    address: str
    checkout: Checkout
    workspace: Workspace | None


def parties(caller: Caller) -> list[Party]:
    """List every open workspace, and every other checkout in which a session is live."""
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
    """Its methods are called in their order here, each for all sides before the next."""

    def __init__(
        self, bench: Workbench, memory: Remembered, party: Party, target: str, tip: str
    ) -> None:
        self.party, self.target, self.tip = party, target, tip
        self._bench, self._memory = bench, memory
        self._work = Uncommitted(bench, party.checkout)
        self.head = head = self._work.head
        self.fork, self._committed = memory.get(f"own {head} {tip}", self._read_commits)
        self.began = party.workspace.began if party.workspace else self.fork
        self._changes = self._committed | self._work.letters
        self.footprint = self._footprint(self._changes, self._work.folders)
        """Until `look_into_folders`, each untracked folder counts as changed."""
        self.with_target: list[Found] = []
        self.landed: list[str] = []
        """Its commits that the target has under other ids."""
        self._shared: set[str] = set()
        self._fingerprint = self._work.fingerprint(())
        self._as_it_is: str | None = None
        self._caught_up: str | None = None

    @property
    def key(self) -> str:
        """What a merge of this side depends on."""
        return f"{self.head} {self.tip} {self._fingerprint}"

    def look_into_folders(self, peers: Crowd, moved: Crowd) -> None:
        """MOVED is what the target has changed since this side began."""
        if self._work.folders:
            rough = self.footprint
            self._work.look_into_folders(lambda path: peers.near(path, rough) + moved.near(path))
            self._changes = self._committed | self._work.letters
            self.footprint = self._footprint(self._changes)

    def meet_target(self, moved: Crowd, landings: dict[str, str]) -> None:
        self._share(self._work.shared(self.footprint, moved.touches))
        key = remembered.digest("target", self.key, self.began)
        found, changes, self.landed = self._memory.get(key, partial(self._merge_target, landings))
        self.with_target = list(map(Found._make, found))
        # The target may have renamed its files, or have some of its changes already.
        unmerged = {p: how for p, how in self._work.letters.items() if p not in self._shared}
        self.footprint = self._footprint(changes | unmerged)

    def meet_peers(self, peers: Crowd) -> None:
        self._share(self._work.shared(self.footprint, partial(peers.touches, own=self.footprint)))

    # Not cached_property: in Python 3.11 that would let one thread at a time into all instances.
    def as_it_is(self) -> str:
        """Return a commit of its work, less what no other work comes near."""
        if self._as_it_is is None:
            self._as_it_is = self._work.commit(self._shared)
            if self._work.fingerprint(self._shared) != self._fingerprint:
                self._memory.spoil()
        return self._as_it_is

    def caught_up(self) -> str:
        """Return its work merged with its target, with its own lines where the two conflict."""
        if self.fork == self.tip:
            return self.as_it_is()
        if self._caught_up is None:
            onto = history.grafted(self._bench, self.tip, self.landed)
            trial = trial_merge.merge(self._bench, self.as_it_is(), onto)
            entries = {
                conflict.path: self._bench.store(conflict.mode, _favouring_ours(conflict.texts))
                for conflict in trial.conflicts
                if conflict.mode and conflict.texts
            }
            tree = self._bench.edited(trial.tree, entries)
            self._caught_up = self._bench.commit(tree, self.as_it_is(), onto)
        return self._caught_up

    def _read_commits(self) -> tuple[str, dict[str, str]]:
        head, tip = self._work.head, self.tip
        fork = tip if head == tip else git.text(self._bench.repo.key, "merge-base", head, tip)
        return fork, {} if head == fork else self._bench.changed(fork, head)

    def _footprint(self, changes: dict[str, str], folders: list[str] | None = None) -> Footprint:
        own = footprints.of(changes, self.party.checkout.path)
        return footprints.with_migrations(own, folders or ())

    def _share(self, paths: set[str]) -> None:
        if paths - self._shared:
            self._shared |= paths
            self._fingerprint, self._as_it_is = self._work.fingerprint(self._shared), None

    def _merge_target(
        self, landings: dict[str, str]
    ) -> tuple[list[Any], dict[str, str], list[str]]:
        bench, key, landed = self._bench, self._bench.repo.key, []
        if landings and self.head != self.fork:
            commits = history.ahead(key, self.head, self.tip)
            landed = history.landed_among(key, commits, self.tip, landings)
        trial = trial_merge.merge(bench, self.as_it_is(), history.grafted(bench, self.tip, landed))
        began = git.commit(key, self.began) or self.fork
        found = conflicts.textual(trial) + conflicts.inspected(bench, trial, began, self.tip)
        return found, bench.changed(self.tip, trial.tree), landed


def _favouring_ours(texts: tuple[bytes, bytes, bytes]) -> bytes:
    from pcc_merge.resolver import hunks

    return hunks.git_merge(hunks.Versions(*texts), ("", "", ""), 7, "--ours")
