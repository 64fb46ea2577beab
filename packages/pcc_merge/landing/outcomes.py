"""What a landing was asked to do, and what came of it."""

import time
from typing import NamedTuple

from pcc_common.output import Record
from pcc_common.system import clock
from pcc_common.vcs.repos import Repo
from pcc_merge import results

LANDED, TESTS_FAILED, UNDONE = "landed", "tests_failed", "undone"


class Options(NamedTuple):
    test: str | None
    no_test: bool
    commit: str | None
    accept: bool
    squash: bool
    push: bool
    dry_run: bool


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

    @property
    def has_failed(self) -> bool:
        return self.status not in (LANDED, UNDONE)

    def record(self, repo: Repo, *, dry_run: bool) -> Record:
        fields = self._asdict() | {"at": clock.stamp(self.at or time.time())}
        fields |= {"findings": list(self.findings), "guesses": list(self.guesses)}
        return results.record("landing", repo, fields, dry_run=dry_run)


def for_person(record: Record) -> str:
    """A line as each landing ends, since tests may take long."""
    from pcc_common import output
    from pcc_common.system import log

    status, target = record["status"], record["target"]
    if status == LANDED:
        status = f"would land on {target}" if record["dry_run"] else f"landed on {target}"
    elif status == UNDONE:
        status = f"{'would be ' if record['dry_run'] else ''}taken off {target}"
    facts = [status.replace("tests_failed", "tests failed")]
    facts += [f"now at {record['commit'][:10]}"] if record["commit"] else []
    facts += [word for word in ("pushed", "reclaimed") if record[word]]
    details = (
        [f"the resolver settled {', '.join(record['resolved'])}"] if record["resolved"] else []
    )
    details += [f"| {line}" for line in (record["output"] or "").splitlines()[-15:]]
    details += [record["reason"]] if record["reason"] else []
    head = f"{output.bold(record['name'])}: {', '.join(facts)}"
    return "\n".join([head, *(f"  {log.printable(line)}" for line in details)])
