"""What preparing a workspace gives: a commit to test, or the news that none is needed."""

from collections.abc import Mapping
from typing import NamedTuple

from pcc_common.output import Record
from pcc_common.state.workspaces import Workspace
from pcc_merge.landing.outcomes import Outcome


class Candidate(NamedTuple):
    """A workspace's commits, replayed on its target."""

    workspace: Workspace
    target: str
    tip: str
    """The workspace's HEAD."""
    previous: str
    """Where the local target must be for this to land next."""
    onto: str
    """What it was replayed on: `previous`, or the remote-tracking branch if that is ahead."""
    commit: str
    changes: Mapping[str, str]
    """The paths in which `commit` differs from `onto`, each with git's letter for how."""
    copied: Mapping[str, str]
    """The new id of each of the workspace's commits that was copied."""
    resolved: tuple[str, ...]
    guesses: tuple[Record, ...]
    findings: tuple[Record, ...] = ()

    def outcome(self, status: str, reason: str | None = None) -> Outcome:
        return Outcome(
            *(self.workspace.name, self.target, status, reason),
            tip=self.tip,
            onto=self.onto,
            candidate=self.commit,
            resolved=self.resolved,
            guesses=self.guesses,
            findings=self.findings,
        )


class AlreadyThere(NamedTuple):
    """Work that COMMIT, the tip of the branch WHERE, already holds."""

    workspace: Workspace
    tip: str
    commit: str
    where: str
