"""The workspaces that one command has yet to land in one repository, and what became of others."""

import time
from collections.abc import Collection
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.errors import PccError, Refused
from pcc_common.state.workspaces import Workspace
from pcc_merge import targets
from pcc_merge.landing import attempts, progress
from pcc_merge.landing.outcomes import Options, Outcome
from pcc_merge.results import BLOCKED


class Entry(NamedTuple):
    workspace: Workspace
    named: bool
    """Otherwise --all found it, and it is passed over in silence if it has nothing to land."""
    since: float


class WaitingList:
    def __init__(self, caller: Caller, options: Options) -> None:
        self._caller, self._options = caller, options
        self.entries: list[Entry] = []
        self.results: list[Outcome | PccError] = []
        """Those that have not been printed yet."""
        self._set_aside: list[tuple[Entry, Outcome]] = []
        self._reported: list[progress.Entry] = []

    def add(self, workspace: Workspace, *, named: bool) -> None:
        self.entries.append(Entry(workspace, named, time.time()))

    def take(self, workspace: Workspace) -> Entry:
        index = next(i for i, e in enumerate(self.entries) if e.workspace.id == workspace.id)
        return self.entries.pop(index)

    def conclude(self, workspace: Workspace, outcome: Outcome) -> None:
        self.take(workspace)
        self.results.append(self._stored(workspace, outcome))

    def refuse(self, workspace: Workspace, error: PccError, known: Outcome | None = None) -> None:
        """Conclude WORKSPACE as blocked. An error that is no refusal is printed as an error."""
        known = known or Outcome(workspace.name, targets.of(self._caller, workspace), BLOCKED)
        outcome = known._replace(status=BLOCKED, reason=str(error), code=error.code)
        self.conclude(workspace, outcome)
        if not isinstance(error, Refused):
            problem = f"cannot land {workspace.name}: {error}"
            self.results[-1] = type(error)(problem, code=error.code)

    def set_aside(self, workspace: Workspace, outcome: Outcome) -> None:
        """Hold back an OUTCOME on a failing target, in case later work makes that pass."""
        self._set_aside.append((self.take(workspace), outcome))

    def count_set_aside(self, target: str) -> int:
        return sum(outcome.target == target for _, outcome in self._set_aside)

    def bring_back(self, target: str) -> None:
        """Give what was set aside for TARGET another turn."""
        self.entries[:0] = [entry for entry, outcome in self._set_aside if outcome.target == target]
        self._set_aside = [pair for pair in self._set_aside if pair[1].target != target]

    def conclude_set_aside(self) -> None:
        held, self._set_aside = self._set_aside, []
        self.results += [self._stored(entry.workspace, outcome) for entry, outcome in held]

    def report(self, testing: Collection[str] = (), since: float = 0) -> list[progress.Entry]:
        """Store and return the list for others to show. TESTING has the ids under test SINCE."""
        entries = [
            progress.Entry(w.name, w.id, w.target, progress.TESTING, since)
            if w.id in testing
            else progress.Entry(w.name, w.id, w.target, progress.WAITING, added)
            for w, _, added in [*self.entries, *(entry for entry, _ in self._set_aside)]
        ]
        if entries != self._reported and not self._options.dry_run:
            progress.report(self._caller, entries)
            self._reported = entries
        return entries

    def _stored(self, workspace: Workspace, outcome: Outcome) -> Outcome:
        if outcome.id:
            return outcome
        options = self._options
        outcome = outcome._replace(workspace_id=workspace.id, test=options.test, box=options.box)
        outcome = outcome._replace(via=options.via if options.by_pull_request else None)
        return outcome if options.dry_run else attempts.remember(self._caller, workspace, outcome)
