"""What a person sees of a landing: a live view while tests run, each result, and a summary."""

import os
import sys
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from pcc_common import output
from pcc_common.output import Record
from pcc_common.system import clock, log, wording
from pcc_merge.landing import progress
from pcc_merge.landing.outcomes import LANDED, PR_OPEN, UNDONE, Outcome
from pcc_merge.landing.verdicts import Stored

_ERASE_BELOW = "\x1b[J"
# With wrapping off, a row takes one line whatever characters it has.
_WRAP_OFF, _WRAP_ON = "\x1b[?7l", "\x1b[?7h"
_OUTPUT_LINES, _MOST_ROWS = 15, 8


class LiveView:
    """One round of test runs, each of the workspaces in one of BATCHES, or of the target alone.

    On a terminal it is redrawn with the time and what waits. Elsewhere it is a line for each run.
    """

    def __init__(self, target: str, batches: Sequence[Sequence[str]]) -> None:
        self._runs = [
            f"testing {log.listed(names)} on {target}" if names else f"testing {target} itself"
            for names in batches
        ]
        self._is_live = sys.stderr.isatty() and os.getenv("TERM") != "dumb"
        self._since = time.monotonic()

    def __enter__(self) -> Self:
        for run in () if self._is_live else self._runs:
            log.say(f"{run}.")
        return self

    def __exit__(self, *_: object) -> None:
        self._write(_ERASE_BELOW)

    def draw(self, entries: Sequence[progress.Entry]) -> None:
        elapsed = clock.span(time.monotonic() - self._since)
        rows = [f"{elapsed:>5}  {run}" for run in self._runs[:_MOST_ROWS]]
        if names := [entry.name for entry in entries if entry.state == progress.WAITING]:
            rows.append(f"{'':>5}  waiting: {log.listed(names)}")
        # The cursor is left on an empty line above the rows, where any message then goes.
        text = "\n".join(map(log.printable, rows))
        self._write(f"{_ERASE_BELOW}{_WRAP_OFF}\n{text}{_WRAP_ON}\r\x1b[{len(rows)}A")

    def _write(self, text: str) -> None:
        if self._is_live:
            with suppress(OSError):
                print(text, end="", file=sys.stderr, flush=True)


def say_failing_target(verdict: Stored) -> None:
    log.say(verdict.reason)
    for line in _quoted(verdict.output):
        log.line(f"  {log.printable(line)}")


def for_person(record: Record) -> str:
    """Return a landing's text, which is printed as each ends since tests may take long."""
    status, target = record["status"], record["target"]
    if status == LANDED:
        status = f"would land on {target}" if record["dry_run"] else f"landed on {target}"
    elif status == PR_OPEN:
        status = f"{'would have' if record['dry_run'] else 'has'} a pull request for {target}"
    elif status == UNDONE:
        status = f"{'would be ' if record['dry_run'] else ''}taken off {target}"
    elif record["target_failing"]:
        status = f"waits for {target} to pass"
    facts = [status.replace("_failed", " failed") if status == record["status"] else status]
    facts += [f"now at {record['commit'][:10]}"] if record["commit"] else []
    facts += [word for word in ("pushed", "reclaimed") if record[word]]
    facts += ["flaky: it passed on a retry"] if record["flaky"] else []
    head = f"{output.bold(record['name'])}: {', '.join(facts)}"
    return "\n".join([head, *(f"  {log.printable(line)}" for line in _details(record))])


def _details(record: Record) -> list[str]:
    if record["target_failing"]:
        return []
    lines = [f"the resolver settled {', '.join(record['resolved'])}"] if record["resolved"] else []
    if places := log.listed(f"{guess['path']}:{guess['line']}" for guess in record["guesses"]):
        how = f": see `pcc merge landings --guesses {record['name']}`" if record["id"] else ""
        lines.append(f"it guessed the order of additions in {places}{how}")
    if record["code"] != "findings":
        lines += [f"accepted: {finding['message']}" for finding in record["findings"]]
    return lines + _quoted(record["output"]) + ([record["reason"]] if record["reason"] else [])


def _quoted(text: str | None) -> list[str]:
    lines = wording.without_escapes(text or "").splitlines()
    return [f"| {line}" for line in lines[-_OUTPUT_LINES:]]


def summary(outcomes: Sequence[Outcome], runs: int, seconds: float, *, dry_run: bool) -> str:
    """Return the closing lines of a command that gave OUTCOMES after so many test RUNS."""
    words = {LANDED: "would land" if dry_run else "landed", "tests_failed": "failed the tests"}
    words |= {"conflict": "in conflict", "checks_failed": "failed their checks"}
    words |= {PR_OPEN: "would have a pull request" if dry_run else "with a pull request"}
    counts = Counter(
        f"waiting for {o.target} to pass" if o.target_failing else words.get(o.status, o.status)
        for o in sorted(outcomes, key=lambda outcome: outcome.has_failed)
    )
    told = ", ".join(f"{count} {what}" for what, count in counts.items())
    effort = f": {wording.counted(runs, 'test run')} in {clock.span(seconds)}" if runs else ""
    lines = [f"{told}{effort}."]
    if flaky := log.listed(outcome.name for outcome in outcomes if outcome.flaky):
        lines.append(f"Passed only on a retry: {flaky}.")
    if guessed := log.listed(o.name for o in outcomes if o.guesses and o.commit):
        lines.append(f"Order guessed in {guessed}: see `pcc merge landings --guesses`.")
    if failed := log.listed(o.name for o in outcomes if o.has_failed and o.id):
        lines.append(f"Not landed: {failed}. See `pcc merge landings --standing`.")
    return "\n".join(map(log.printable, lines))
