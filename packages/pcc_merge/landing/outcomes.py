"""What a landing was asked to do, and what came of it."""

import time
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from pcc_common.output import Record
from pcc_common.settings.shared import VIA_PR
from pcc_common.system import clock
from pcc_common.vcs.repos import Repo
from pcc_merge import results

LANDED, TESTS_FAILED, UNDONE = "landed", "tests_failed", "undone"
PR_OPEN, CHECKS_FAILED, CHANGES_REQUESTED = "pr_open", "checks_failed", "changes_requested"


class Options(NamedTuple):
    """The flags of `land`. None stands for one that was not given, and has a setting."""

    test: str | None = None
    no_test: bool = False
    commit: str | None = None
    accept: bool = False
    carry: bool = False
    at: tuple[str, ...] = ()
    squash: bool = False
    push: bool = False
    dry_run: bool = False
    idle: bool = False
    batch: bool | None = None
    jobs: int | None = None
    retries: int | None = None
    box: str | None = None
    shown: Mapping[str, str] = MappingProxyType({})
    """The values of `at`, by the id of the workspace that each is for."""
    via: str | None = None
    following: bool = False
    """`follow` is repeating a landing, and nobody has asked for it anew."""

    @property
    def by_pull_request(self) -> bool:
        return self.via == VIA_PR


class Outcome(NamedTuple):
    """The fields of a `landing` record. schemas/landing.json describes each."""

    name: str
    target: str
    status: str
    reason: str | None = None
    commit: str | None = None
    previous: str | None = None
    resolved: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    log: str | None = None
    output: str | None = None
    reclaimed: bool = False
    pushed: bool = False
    id: str | None = None
    workspace_id: str | None = None
    at: float | None = None
    tip: str | None = None
    onto: str | None = None
    candidate: str | None = None
    code: str | None = None
    findings: tuple[Record, ...] = ()
    guesses: tuple[Record, ...] = ()
    flaky: bool = False
    target_failing: bool = False
    test: str | None = None
    box: str | None = None
    via: str | None = None
    url: str | None = None
    auto_merge: bool = False

    @property
    def has_failed(self) -> bool:
        return self.status not in (LANDED, PR_OPEN, UNDONE)

    def record(self, repo: Repo, *, dry_run: bool) -> Record:
        fields = self._asdict() | {"at": clock.stamp(self.at or time.time())}
        fields |= {"findings": list(self.findings), "guesses": list(self.guesses)}
        return results.record("landing", repo, fields, dry_run=dry_run)
