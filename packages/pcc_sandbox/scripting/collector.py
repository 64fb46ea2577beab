"""Bringing the output and status of detached steps from a box into its log."""

import re
import time
from contextlib import closing

from pcc_common.state.store import Store
from pcc_common.system import processes
from pcc_sandbox.provider import STDERR, STDOUT
from pcc_sandbox.scripting import calls, scripts
from pcc_sandbox.state import box_log, steps
from pcc_sandbox.state.box_log import Journal
from pcc_sandbox.state.boxes import Box
from pcc_sandbox.state.steps import Step

_PORTION = 4 * box_log.LONGEST_LINE


def pending(db: Store, box: Box) -> list[Step]:
    return [step for step in steps.of(db, box, unfinished=True) if step.detached]


def collect(
    db: Store, box: Box, only: int | None = None, *, final: bool = False, wait: bool = False
) -> None:
    """Bring a running box's steps up to date. FINAL takes unfinished lines too.

    WAIT lets the box hold its answer until it has news, as each question may cost a round trip.
    """
    for step in steps.of(db, box, unfinished=True):
        if only not in (None, step.id):
            continue
        # Asked before the box is: a starter that has ended by now has done all that it will.
        abandoned = processes.is_alive(step.process) is False
        if step.detached:
            with closing(Journal(box.id)) as log:
                while _take_portion(db, box, step, log, abandoned, final, wait):
                    wait = False
        elif abandoned:
            calls.ask(box, scripts.stop(box, step.id))
            steps.finish(db, step, "lost", None, time.time())


def _take_portion(
    db: Store, box: Box, step: Step, log: Journal, abandoned: bool, final: bool, wait: bool
) -> bool:
    """Log the next portion of a step's output, and return whether there is more."""
    offsets = log.length(step.id, STDOUT), log.length(step.id, STDERR)
    out, err = calls.ask(box, scripts.report(box, step.id, *offsets, _PORTION, wait=wait))
    head, _, out = out.partition(b"\n\n")
    said, *secrets = head.split(b"\n")
    outcome, exit_code, at = None, None, time.time()
    # The box wrote this, so it may be anything.
    if ended := re.fullmatch(rb"(exited|timeout) ([0-9]{1,3}) ([0-9]{1,12})", said):
        outcome, exit_code = ended[1].decode(), int(ended[2])
        at = min(at, max(step.started_at, int(ended[3]) + 1))
    elif said != b"running" and (said != b"unknown" or abandoned):
        outcome = "lost"
    more = False
    for stream, offset, data in zip((STDOUT, STDERR), offsets, (out, err), strict=True):
        cut = len(data) >= _PORTION
        whole = not cut and (final or outcome is not None)
        log.add(step.id, stream, offset, data, at=at, secrets=secrets, to_the_end=whole)
        more |= cut and offset < box_log.LIMIT
    if outcome and not more:
        steps.finish(db, step, outcome, exit_code, at)
    return more
