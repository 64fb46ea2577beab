"""The tools' latest records. After the start, nothing is asked unless a page is open."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress

from pcc_board import sources
from pcc_board.change_detection import ChangeDetector
from pcc_board.sources import SOURCES, Source
from pcc_common import errors
from pcc_common.caller import Caller
from pcc_common.output import Record
from pcc_common.settings.shared import RADAR_AUTO
from pcc_common.state import store

_TICK = 0.4
_FIRST_PAGE_WAIT = 0.7
_RETRY = 10
_RADAR_PAUSE = 5
_RADAR_SHARE = 0.1
_UNSIGNED_EDITS = 300
"""An edit that no hook reports leaves no sign, so all checkouts are looked at this often."""
_BETWEEN_DOUBTS = 5
_NEVER_ASKED = object()


class Feed:
    def __init__(self, caller: Caller, *, is_closing: Callable[[], bool]) -> None:
        self.repo = caller.repo if caller.in_repository else None
        self.directory = self.repo.root if self.repo else "/"
        self.is_closing = is_closing
        self._db = caller.db
        self.signs = ChangeDetector(self._db, self.repo)
        self.records: dict[str, list[Record]] = {}
        """A source that has yet to answer has no entry."""
        self.measures: dict[str, Record] = {}
        self.problems: dict[str, str] = {}
        self._sources = {n: s for n, s in SOURCES.items() if self.repo or not s.needs_repo}
        self._runs_radar = caller.config.get(RADAR_AUTO)
        self._asked: dict[str, Hashable] = {}
        self._measured: dict[str, Hashable] = {}
        self._running: dict[str, asyncio.Task[None]] = {}
        self._not_before: dict[str, float] = {}
        self._looked_at, self._doubted_at = 0.0, time.monotonic()
        self._doubt_after: float = _UNSIGNED_EDITS
        self._behind = {name for name in sources.CURRENT if name in self._sources}
        self._news = asyncio.Event()
        self.version = int.from_bytes(os.urandom(6))

    async def catch_up(self) -> None:
        """Wait a moment for the quick sources, for a page that has just been opened."""
        if self._measured:
            self.doubt()
        self.look(quick_only=True)
        self._behind |= {
            name
            for name in self._sources.keys() & sources.CURRENT
            if self._asked.get(name, _NEVER_ASKED) != self._sign_of(name)
        }
        if quick := [t for n, t in self._running.items() if n in SOURCES and SOURCES[n].quick]:
            await asyncio.wait(quick, timeout=_FIRST_PAGE_WAIT)
        # The rest once the page is drawn, even for a reader that will not ask for news.
        asyncio.get_running_loop().call_later(_TICK, self.look)

    async def wait(self, changed: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not self.is_closing():
            if time.monotonic() - self._looked_at > _TICK * 0.9:
                self.look()
            if changed():
                return True
            if time.monotonic() >= deadline:
                break
            with suppress(TimeoutError):
                async with asyncio.timeout(_TICK):
                    await self._news.wait()
        return False

    def doubt(self) -> None:
        """Have every checkout measured again soon, and the radar run."""
        self._doubt_after = _BETWEEN_DOUBTS

    @property
    def knows_who_waits(self) -> bool:
        """Whether each source of `attention` has answered since the last page was opened."""
        return not (self._behind or self.problems.keys() & sources.CURRENT)

    def look(self, *, quick_only: bool = False) -> None:
        """Ask each source again whose sign of change has moved."""
        self._looked_at = time.monotonic()
        if self._db.is_replaced:
            self._db = store.connect()
            self.signs = ChangeDetector(self._db, self.repo)
        if self._looked_at - self._doubted_at > self._doubt_after:
            self._doubted_at, self._doubt_after = self._looked_at, _UNSIGNED_EDITS
            self.signs.doubts += 1
        self.signs.read()
        quick = (name for name, source in self._sources.items() if source.quick)
        ready = not quick_only and all(name in self.records for name in quick)
        for name, source in self._sources.items():
            if source.quick or ready:
                sign = self._sign_of(name)
                if self._is_due(name, sign):
                    self._start(name, sign, self._ask(name, source))
                elif self._asked.get(name, _NEVER_ASKED) == sign:
                    self._caught_up(name)
        if not (ready and self.repo):
            return
        checkouts = self.signs.checkouts
        moved = {
            id_: checkouts[id_]
            for id_ in self.signs.workspace_ids
            if checkouts[id_] != self._measured.get(id_)
        }
        if moved and self._is_free("measures"):
            self._start("measures", None, self._measure(moved))
        elif checkouts and self._runs_radar and "measures" not in self._running:
            sign = (*checkouts.items(), *(m["dirty"] for m in self.measures.values()))
            if self._is_due("radar", sign):
                self._start("radar", sign, self._sweep())

    def _sign_of(self, name: str) -> Hashable:
        return self._sources[name].sign(self.signs, self.records.get(name, []))

    def _caught_up(self, name: str) -> None:
        was_last = self._behind == {name}
        self._behind.discard(name)
        if was_last:
            self._announce()

    def _is_free(self, name: str) -> bool:
        return name not in self._running and self._looked_at >= self._not_before.get(name, 0)

    def _is_due(self, name: str, sign: Hashable) -> bool:
        return self._asked.get(name, _NEVER_ASKED) != sign and self._is_free(name)

    def _start(self, name: str, sign: Hashable, question: Awaitable[float]) -> None:
        """Run QUESTION in the background. It returns the pause that must follow it."""

        async def run() -> None:
            before = self.problems.get(name)
            try:
                pause = await question
                self._asked[name] = sign
                self.problems.pop(name, None)
            except Exception as error:
                pause = _RETRY
                self.problems[name] = f"The {name} may be out of date: {errors.explain(error)}"
                self.records.setdefault(name, [])
            self._not_before[name] = time.monotonic() + pause
            del self._running[name]
            if self.problems.get(name) != before:
                self._announce()

        self._running[name] = asyncio.create_task(run())

    def _announce(self) -> None:
        self.version += 1
        self._news.set()
        self._news = asyncio.Event()

    async def _ask(self, name: str, source: Source) -> float:
        directory = self.directory if source.needs_repo else "/"
        found = await sources.records(*source.command.split(), directory=directory)
        if found != self.records.get(name):
            self.records[name] = found
            self._announce()
        self._caught_up(name)
        return source.pause

    async def _measure(self, moved: dict[str, Hashable]) -> float:
        found = await sources.records("session", "workspaces", *moved, directory=self.directory)
        self._measured |= moved
        known = self.measures | {record["id"]: record for record in found}
        current = {id_: known[id_] for id_ in self.signs.workspace_ids if id_ in known}
        if current != self.measures:
            self.measures = current
            self._announce()
        return 0.3

    async def _sweep(self) -> float:
        """Run the radar. It stores what it finds, which is then noticed like any other change."""
        started = time.monotonic()
        await sources.records("merge", "radar", directory=self.directory)
        return max(_RADAR_PAUSE, (time.monotonic() - started) / _RADAR_SHARE)
