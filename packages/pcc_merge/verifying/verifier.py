"""Testing candidate commits, several at once, on this machine or in boxes."""

import re
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import NamedTuple, Self

from pcc_common.caller import Caller
from pcc_common.errors import Refused
from pcc_common.system import files, log
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_merge.settings import SETUP, TEST_TIMEOUT
from pcc_merge.verifying import capped_log, in_box, regeneration, slots
from pcc_merge.verifying.in_box import BoxLost, InBox
from pcc_merge.verifying.on_host import OnHost
from pcc_merge.verifying.runs import Run, end_strays
from pcc_merge.verifying.verdicts import Failed, NoVerdict, TimedOut, Verdict

__all__ = ["NoVerdict", "Verdict", "Verifier", "end_strays"]

Place = OnHost | InBox
Steps = Callable[[Place, Checkout], None]


class _Order(NamedTuple):
    commit: str
    slot: int
    name: str
    target: str
    box: str | None


class Verifier:
    """Its methods block. Threads may call them at once, each with a slot of its own.

    Hold the landing lock meanwhile: the slots' checkouts are the repository's.
    """

    def __init__(self, caller: Caller, test: str | None, box: str | None = None) -> None:
        self._root, self._config, self._key = caller.repo.root, caller.config, caller.repo.key
        self._test, self._box = test, box
        self._fresh = caller.config.get(SETUP) == "always"
        caller.config.get(TEST_TIMEOUT)
        regeneration.check(caller.config)
        if box:
            in_box.require_usable(caller, box)
        self._runs: dict[int, Run] = {}
        self._said: set[str] = set()
        self._is_closed = False
        self._changed = threading.Condition()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def verify(
        self, commit: str, *, slot: int = 0, name: str, target: str, box: str | None = None
    ) -> Verdict:
        """Set COMMIT up and test it. Raises `NoVerdict` if that could not be done."""

        def steps(place: Place, _: Checkout) -> None:
            assert self._test is not None
            place.set_up()
            place.require("the tests", self._test, {})

        order = _Order(commit, slot, name, target, box or self._box)
        verdict, edited = self._with_one_retry(order, steps)
        if edited:
            log.say(f"the tests changed {log.listed(edited)}. Those changes do not land.")
        return verdict

    def regenerate(
        self,
        commit: str,
        *,
        tip: str,
        onto: str,
        slot: int = 0,
        name: str,
        target: str,
        box: str | None = None,
    ) -> tuple[str, list[str]]:
        """Make again the files of `land.regenerate` that both TIP and ONTO changed.

        COMMIT is TIP replayed on ONTO. Returns it amended, and the files that were made.
        """
        if not (needed := regeneration.needed(self._config, self._key, tip, onto)):
            return commit, []
        paths = sorted({path for its in needed.values() for path in its})
        if commit == onto:
            regeneration.require_nothing_dropped(self._key, tip, onto, paths)
            return commit, []
        log.say(f"regenerating {log.listed(paths)} for {name}.")
        result = commit

        def steps(place: Place, checkout: Checkout) -> None:
            nonlocal result
            try:
                place.set_up()
            except Failed as error:
                # A generator may need set-up, but a strict install fails until the lock is right.
                if isinstance(error, TimedOut):
                    raise
            for command, its in needed.items():
                place.require(f"`{command}`", command, {"PCC_FILES": "\n".join(its)})
            place.collect()
            regeneration.amend(self._config, checkout, needed)
            result = git.text(checkout.path, "rev-parse", "HEAD")

        order = _Order(commit, slot, name, target, box or self._box)
        verdict, _ = self._with_one_retry(order, steps)
        if verdict.failure:
            raise Refused(
                f"{log.listed(paths)} could not be regenerated: {verdict.failure}. "
                f"See {verdict.log}",
                code="regenerate_failed",
            )
        return result, paths

    def cancel(self, slot: int) -> None:
        """End what runs in SLOT. The call that started it raises `NoVerdict`."""
        if run := self._runs.get(slot):
            run.cancel()

    def close(self) -> None:
        """End all that runs, and wait until its processes and boxes are gone."""
        with self._changed:
            self._is_closed = True
            for run in self._runs.values():
                run.cancel()
            self._changed.wait_for(lambda: not self._runs)

    def _with_one_retry(self, order: _Order, steps: Steps) -> tuple[Verdict, list[str]]:
        try:
            return self._run(order, steps)
        except BoxLost as lost:
            log.say(f"{order.name}: {str(lost).partition(' See ')[0]} Trying another box.")
            return self._run(order, steps)

    def _run(self, order: _Order, steps: Steps) -> tuple[Verdict, list[str]]:
        """Check the commit out and do STEPS. Also returns the tracked files that they changed."""
        caller = Caller(self._root)  # A connection to the store belongs to one thread.
        caller.config = self._config
        failure, edited, is_local = None, list[str](), not order.box
        with ExitStack() as stack:
            stack.enter_context(closing(caller.db))
            stack.callback(self._forget, order.slot)
            run = stack.enter_context(closing(Run(caller, order.name, in_box=not is_local)))
            with self._changed:
                if self._is_closed:
                    raise NoVerdict("its tests were stopped.")
                self._runs[order.slot] = run
            fresh = self._fresh or not is_local
            try:
                checkout = slots.check_out(
                    caller, order.slot, order.target, order.commit, fresh=fresh, hooks=is_local
                )
                stack.callback(lambda: edited.extend(slots.tidy(caller, checkout)))
                place: Place = (
                    InBox(caller, run, checkout, order.box)
                    if order.box
                    else OnHost(run, checkout, slots.name_of(order.slot), fresh=fresh)
                )
                with closing(run), closing(place):
                    steps(place, checkout)
            except Failed as error:
                failure = str(error)
            except BoxLost:
                if not run.is_stopped:
                    raise
                raise NoVerdict("its tests were stopped.") from None
        self._pass_on_warnings(run.log)
        return Verdict(run.log, failure, failure and capped_log.tail(run.log)), edited

    def _forget(self, slot: int) -> None:
        with self._changed:
            self._runs.pop(slot, None)
            self._changed.notify_all()

    def _pass_on_warnings(self, path: str) -> None:
        """Show, once, what pcc-session said while it set up, such as that a setting needs trust."""
        for line in re.findall(rb"(?m)^pcc-session: .*", files.read(path) or b"")[:5]:
            if (text := log.printable(line.decode(errors="replace"))) not in self._said:
                self._said.add(text)
                log.line(text)
