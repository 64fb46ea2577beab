"""The candidates for one target that are being decided, each replayed on the one before it."""

from pcc_common.caller import Caller
from pcc_common.errors import PccError, explain
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git
from pcc_merge import targets, workspace_lookup
from pcc_merge.landing import publish
from pcc_merge.landing.candidates import AlreadyThere, Candidate
from pcc_merge.landing.outcomes import Options, Outcome
from pcc_merge.landing.prepare import Preparer
from pcc_merge.landing.target import Target
from pcc_merge.landing.waiting import Entry, WaitingList
from pcc_merge.memory_repo import workbench
from pcc_merge.results import blocked_by_removal
from pcc_merge.verifying.verifier import Verifier


class Chain:
    """Only the first workspace in line is ever refused.

    A later one that cannot be prepared is passed over until it is first, since what it conflicts
    with may never land.
    """

    def __init__(
        self, caller: Caller, options: Options, name: str, waiting: WaitingList, verifier: Verifier
    ) -> None:
        self._caller, self._options, self._waiting = caller, options, waiting
        self._verifier = verifier
        self.target = Target(caller, name)
        self.candidates: list[Candidate] = []
        self._passed_over: set[str] = set()
        self._speculative: list[Candidate] = []
        """What a dry run would have landed."""

    @property
    def is_stale(self) -> bool:
        """Return whether the target has moved since the candidates were prepared."""
        if not self.candidates or self._options.dry_run or self._options.by_pull_request:
            return False
        return self.target.tip != self.candidates[0].previous

    def cut(self, keep: int = 0) -> None:
        """Drop all but the first KEEP candidates. Their workspaces will be prepared again."""
        del self.candidates[keep:]
        self._passed_over.clear()

    def shift(self, count: int) -> None:
        """Take off the first COUNT candidates, which have landed."""
        if self._options.dry_run and not self._options.by_pull_request:
            self._speculative += self.candidates[:count]
        del self.candidates[:count]

    def fill(self, size: int) -> None:
        """Prepare waiting workspaces until there are SIZE candidates, or the first is concluded."""
        line = (e for e in list(self._waiting.entries) if self._is_for_target(e.workspace))
        first = next(line, None)
        if not first:
            return self.cut()
        is_prepared = any(c.workspace.id == first.workspace.id for c in self.candidates[:1])
        if is_prepared and len(self.candidates) >= size:
            return None
        with workbench(self._caller.repo, keep_objects=True) as bench:
            preparer = Preparer(self._options, self.target, bench, self._verifier, size)
            if not is_prepared:
                if not (candidate := self._prepare_first(preparer, first)):
                    return None
                self.cut()
                self.candidates.append(candidate)
            seen = self._passed_over | {c.workspace.id for c in self.candidates}
            while len(self.candidates) < size and (entry := next(line, None)):
                if entry.workspace.id not in seen:
                    seen.add(entry.workspace.id)
                    self._prepare_later(preparer, entry)
        return None

    def _is_for_target(self, workspace: Workspace) -> bool:
        return targets.of(self._caller, self._current(workspace)) == self.target.name

    def _current(self, workspace: Workspace) -> Workspace:
        return workspaces.by_id(self._caller.db, workspace.id) or workspace

    def _prepare_first(self, preparer: Preparer, entry: Entry) -> Candidate | None:
        workspace = self._current(entry.workspace)
        self._passed_over.discard(workspace.id)
        try:
            made = self._prepare(preparer, entry, self._speculative)
            if isinstance(made, AlreadyThere):
                # --idle meets a live workspace again and again after it has landed.
                is_news = entry.named or not (workspace.landed_tip and self._options.idle)
                outcome = publish.acknowledge(self._options, self.target, made)
                made = outcome if is_news or outcome.reclaimed else None
        except (PccError, OSError) as error:
            problem = explain(error)
            if entry.named or problem.code != "empty":
                self._waiting.refuse(workspace, problem)
                return None
            made = None
        if isinstance(made, Candidate):
            return made
        if made:
            self._waiting.conclude(workspace, made)
        else:
            self._waiting.take(workspace)
        return None

    def _prepare_later(self, preparer: Preparer, entry: Entry) -> None:
        try:
            made = self._prepare(preparer, entry, [*self._speculative, *self.candidates])
        except (PccError, OSError):
            made = None
        if isinstance(made, Candidate):
            self.candidates.append(made)
        else:
            self._passed_over.add(entry.workspace.id)

    def _prepare(
        self, preparer: Preparer, entry: Entry, before: list[Candidate]
    ) -> Candidate | AlreadyThere | Outcome | None:
        """Return None for a workspace that --all no longer takes."""
        caller, workspace = self._caller, self._current(entry.workspace)
        if not (entry.named or workspace_lookup.is_ready(caller, workspace, self._options.idle)):
            return None
        if workspace.state == workspaces.LANDED and (commit := self._holder(workspace)):
            return AlreadyThere(workspace, workspace.landed_tip or "", commit, self.target.name)
        with blocked_by_removal(caller, workspace):
            return preparer.prepare(workspace, before)

    def _holder(self, workspace: Workspace) -> str | None:
        """Return the tip, local or remote, that still holds what WORKSPACE landed as."""
        landed, tips = workspace.landed_commit, self.target.tips.values()
        holders = (t for t in tips if not landed or git.is_ancestor(workspace.repo, landed, t))
        return next(holders, None)
