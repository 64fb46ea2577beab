"""A box's state, from its start to the day it is forgotten. Changes take the box's lock."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pcc_common.errors import PccError, Refused, UsageError
from pcc_common.state.store import Store
from pcc_common.system import clock, locks, log, processes
from pcc_sandbox.provider import LimitsLifetime
from pcc_sandbox.scripting import collector
from pcc_sandbox.state import box_log, boxes, steps
from pcc_sandbox.state.boxes import Box

_PATIENCE = 30
_CLOCKS_DIFFER = 30


@contextmanager
def _held(db: Store, box: Box) -> Iterator[Box]:
    # A fixed set of lock files, so that they do not pile up as boxes come and go.
    with locks.hold("box", box.id[-2:]):
        yield boxes.named(db, box.id)


def refresh(db: Store, box: Box) -> Box:
    """Update BOX to the state that its provider reports.

    A lifetime can run out while no pcc command is there to record it.
    """
    # One that runs past its time may be in `_save_last_output`, and the lock waits for that.
    overdue = box.state == "running" and time.time() > box.expires_at
    if box.ended_at is not None or (not overdue and _true_state(box) == box.state):
        return box
    with _held(db, box) as latest:
        return _refreshed(db, latest)


def _true_state(box: Box) -> str:
    if box.state == "starting":
        return "gone" if processes.is_alive(box.process) is False else "starting"
    state = box.driver.state(box.place)
    # E2B keeps a box whose time is up by pausing it.
    is_due = box.state == "running" and time.time() > box.expires_at - _CLOCKS_DIFFER
    return "stopped" if state == "paused" and is_due and box.place.kept_in else state


def _refreshed(db: Store, box: Box) -> Box:
    if box.ended_at is not None or (state := _true_state(box)) == box.state:
        return box
    if state in ("running", "paused"):
        paused_at = time.time() if state == "paused" else None
        return boxes.change(db, box, state=state, paused_at=paused_at)
    if state == "gone":
        if box.state == "starting" and box.place.handle:  # Its maker died while setting it up.
            box.driver.remove(box.place)
        box = boxes.change(db, box, place=box.place._replace(kept_in=None))
    elif collector.pending(db, box):
        _save_last_output(db, box)
    return _ended(db, box, "expired", min(time.time(), box.expires_at))


def _save_last_output(db: Store, box: Box) -> None:
    """Collect a stopped box's remaining output.

    It is started for a moment: its files are untrusted, so they are read from inside.
    """
    with _last_words(box):
        box.driver.resume(box.place, time.time() + 120)
        try:
            collector.collect(db, box, final=True)
        finally:
            box.driver.stop(box.place)


@contextmanager
def _last_words(box: Box) -> Iterator[None]:
    """Bound a last request to BOX, and ignore its failure.

    A box that fails or hangs must still be able to end.
    """

    def give_up(*_: object) -> None:
        raise PccError("it does not answer.")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(_PATIENCE)
    try:
        yield
    except PccError as error:
        log.say(f"the last output of {box.name} is not in its log: {error}")
    finally:
        signal.alarm(0)


def _ended(db: Store, box: Box, state: str, at: float) -> Box:
    with db.transaction():
        for step in steps.of(db, box, unfinished=True):
            steps.finish(db, step, "lost", None, max(at, step.started_at))
        return boxes.change(db, box, state=state, ended_at=box.ended_at or at, paused_at=None)


def require_running(db: Store, box: Box) -> Box:
    box = refresh(db, box)
    if box.state != "running":
        raise not_running(box)
    return box


def not_running(box: Box) -> PccError:
    resume = f"`pcc sandbox resume {box.name}`"
    if box.state == "paused":
        why = f"is paused. Go on with {resume}."
    elif box.state == "starting":
        why = "is still starting. Try again in a moment."
    elif box.kept_in:
        why = f"has expired. Its files are in {box.kept_in}; {resume} starts it again."
    else:
        why = f"{'was killed' if box.state == 'killed' else 'has expired'}. Create another."
    return PccError(f"box {box.name} {why}", code="not_running")


def checked(seconds: float) -> float:
    if not 0 < seconds <= 365 * 86400:
        raise UsageError(f"a box cannot live for {clock.span(seconds)}. Give 1s to 365d.")
    return seconds


def extend(db: Store, box: Box, seconds: float) -> Box:
    with _held(db, box) as latest:
        box = _refreshed(db, latest)
        if box.state not in ("running", "paused"):
            raise not_running(box)
        wanted = box.expires_at + seconds
        end = box.driver.extend(box.place, wanted) if box.state == "running" else wanted
        box = boxes.change(db, box, expires_at=end)
        if end < wanted:
            raise Refused(_cut_short(box, end))
        return box


def granted(box: Box, wanted: float) -> float:
    """Return when a box that was just created or resumed will end."""
    driver = box.driver
    if (
        isinstance(driver, LimitsLifetime)
        and (end := driver.ends_at(box.place)) < wanted - _CLOCKS_DIFFER
    ):
        log.say(_cut_short(box, end))
        return end
    return wanted


def _cut_short(box: Box, end: float) -> str:
    return (
        f"{box.provider} lets {box.name} live until {clock.stamp(end)} and no longer. "
        "Fetch your work before then."
    )


def pause(db: Store, box: Box) -> Box:
    with _held(db, box) as latest:
        box = _refreshed(db, latest)
        if box.state == "paused":
            return box
        if box.state != "running":
            raise not_running(box)
        collector.collect(db, box)
        box.driver.pause(box.place)
        return boxes.change(db, box, state="paused", paused_at=time.time())


def resume(db: Store, box: Box, seconds: float | None, default: float) -> Box:
    """Run a paused or expired box again, for SECONDS.

    Without that, a paused box gets the time that it had left, and an expired one DEFAULT.
    """
    with _held(db, box) as latest:
        box = _refreshed(db, latest)
        if box.state == "running":
            return box
        if box.paused_at is not None:
            default = max(box.expires_at - box.paused_at, 1)
        elif box.kept_in:
            boxes.require_free(db, box.name)
        else:
            raise not_running(box)
        until = time.time() + (seconds or default)
        box.driver.resume(box.place, until)
        until = granted(box, until)
        return boxes.change(
            db, box, state="running", expires_at=until, paused_at=None, ended_at=None
        )


def kill(db: Store, box: Box) -> Box:
    with _held(db, box) as latest:
        box = latest
        with suppress(PccError):
            box = _refreshed(db, box)
        if box.state == "starting":
            raise not_running(box)
        if box.ended_at is not None and not box.kept_in:
            return box
        if box.state == "running":
            with _last_words(box):
                collector.collect(db, box, final=True)
        box.driver.remove(box.place)
        return _ended(db, box, "killed", time.time())


def forget_if_old(db: Store, box: Box, retention: float, *, dry_run: bool) -> Box | None:
    """Delete the box's records, and return it, if it ended more than RETENTION ago."""
    with _held(db, box) as latest:
        box = _refreshed(db, latest)
        if box.ended_at is None or box.ended_at > time.time() - retention:
            return None
        if box.kept_in and "task" in box.labels:  # It has the only copy of that task's work.
            return None
        if not dry_run:
            if box.kept_in:
                box.driver.remove(box.place)
            box_log.remove(box.id)
            boxes.forget(db, box)
        return box
