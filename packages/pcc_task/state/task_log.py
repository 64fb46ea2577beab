"""A task's log: one JSON object a line, which its runner appends and anyone may follow."""

import json
import time
from collections.abc import Iterator
from typing import NamedTuple

from pcc_common import places
from pcc_common.output import Record
from pcc_common.system import clock, log
from pcc_task.masking import Secrets
from pcc_task.state.tasks import Task

PCC, AGENT = "pcc", "agent"
_FILE = "log.jsonl"
_LINE_LIMIT = 16 * 1024
_AGENT_LINES = 200_000


class Entry(NamedTuple):
    line: int
    at: float
    source: str
    text: str
    notable: bool


class Reader:
    def __init__(self, task: Task) -> None:
        self._path = task.file(_FILE)
        self._offset = 0
        self._count = 0

    def new(self) -> Iterator[Entry]:
        """Give the whole lines that were added since the last call."""
        try:
            with open(self._path, "rb") as file:
                file.seek(self._offset)
                while (line := file.readline()).endswith(b"\n"):
                    self._offset += len(line)
                    try:
                        fields = json.loads(line)
                    except ValueError:  # Its writer was killed half-way.
                        continue
                    self._count += 1
                    yield Entry(self._count, *(fields[name] for name in Entry._fields[1:]))
        except FileNotFoundError:
            return


class Writer:
    def __init__(self, task: Task) -> None:
        places.folder("tasks", task.id)
        self.secrets = Secrets({})
        self._path = task.file(_FILE)
        self._said: set[str] = set()
        self.agent_lines = 0
        for entry in Reader(task).new():
            if entry.source == AGENT:
                self.agent_lines += 1
            else:
                self._said.add(entry.text)
        if self._said:
            self._append("\n")

    def say(self, text: str, *, notable: bool = False) -> None:
        """Log TEXT once, though a runner that takes the task up may come to this point again."""
        if text not in self._said:
            self._said.add(text)
            self._add(PCC, text, notable)

    def warn(self, text: str) -> None:
        """Say what must be seen even among the output of twenty tasks."""
        self.say(text, notable=True)

    def relay(self, number: int, text: str) -> None:
        """Log the agent's NUMBERth line, unless an earlier reading of its output has logged it."""
        if number > _AGENT_LINES:
            self.say(f"The agent has printed {_AGENT_LINES:,} lines. The rest are not kept.")
        elif number > self.agent_lines:
            self.agent_lines = number
            self._add(AGENT, text)

    def _add(self, source: str, text: str, notable: bool = False) -> None:
        shown = log.printable(self.secrets.mask(text)[:_LINE_LIMIT].expandtabs(4))
        entry = {"at": time.time(), "source": source, "text": shown, "notable": notable}
        self._append(json.dumps(entry) + "\n")

    def _append(self, text: str) -> None:
        with open(self._path, "a") as file:
            file.write(text)


def record(task: Task, entry: Entry) -> Record:
    return {
        "type": "task_log",
        "task": task.id,
        "name": task.name,
        "line": entry.line,
        "at": clock.stamp(entry.at),
        "source": entry.source,
        "text": entry.text,
    }
