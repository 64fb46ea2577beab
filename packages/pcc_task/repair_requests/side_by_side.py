"""Repairing several workspaces at once, each as soon as its name arrives."""

import os
import queue
import signal
import stat
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pcc_common import errors
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log
from pcc_task.repair_requests.dispatching import Dispatch, Options

Result = Record | PccError | int
_INTERRUPTED = 130


class Subject(NamedTuple):
    root: str
    workspace: Workspace


class Repairs:
    def __init__(self, options: Options, at_once: int) -> None:
        self._options = options
        self._slots = threading.Semaphore(at_once)
        self._stopping = threading.Event()
        self._is_piped = stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
        # True when a thread begins, and False when it has nothing more to report.
        self._results: queue.SimpleQueue[Result | bool] = queue.SimpleQueue()

    def results(self, subjects: Iterable[Subject | PccError]) -> Iterator[Result]:
        """Yield each workspace's result as it ends. SUBJECTS is read in another thread."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        reader = threading.Thread(target=self._read, args=[subjects], daemon=True)
        reader.start()
        busy = 0
        while True:
            try:
                is_reading = reader.is_alive() and not self._stopping.is_set()
                if not (busy or is_reading) and self._results.empty():
                    return
                result = self._results.get(timeout=0.05)
            except queue.Empty:
                continue
            except KeyboardInterrupt:
                yield _INTERRUPTED
                if self._stopping.is_set():
                    return
                log.say("stopping, and putting each workspace back as it was.")
                self._stopping.set()
                continue
            if isinstance(result, bool):
                busy += 1 if result else -1
            else:
                yield result

    def _read(self, subjects: Iterable[Subject | PccError]) -> None:
        # Python aborts if it closes stdin on its way out while this thread is reading there.
        _kept_open = sys.stdin
        seen: set[str] = set()
        try:
            for subject in subjects:
                if isinstance(subject, PccError):
                    self._results.put(subject)
                elif subject.workspace.id not in seen:
                    seen.add(subject.workspace.id)
                    self._slots.acquire()
                    if self._stopping.is_set():
                        return
                    self._results.put(True)
                    threading.Thread(target=self._repair, args=[subject], daemon=True).start()
        except Exception as error:
            self._results.put(errors.explain(error))

    def _repair(self, subject: Subject) -> None:
        dispatch = None
        try:
            caller = Caller(subject.root)
            dispatch = Dispatch(caller, subject.workspace, self._options, self._stopping)
            for result in dispatch.results():
                self._results.put(result)
        except Exception as error:
            known = errors.explain(error)
            problem = f"cannot repair {subject.workspace.name}: {known}"
            self._results.put(type(known)(problem, code=known.code))
        finally:
            self._results.put(False)
            self._slots.release()
        if dispatch:
            dispatch.end_turn(is_piped=self._is_piped)
