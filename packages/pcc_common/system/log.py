"""What pcc says on stderr, and the file in which background work records its faults."""

import json
import os
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from pcc_common import places
from pcc_common.errors import explain
from pcc_common.system import clock

FAULTS = "faults.jsonl"
_FAULTS_LIMIT = 256 * 1024

program = "pcc"
"""The prefix of every line. The running tool sets it."""


def debugging() -> bool:
    return os.environ.get("PCC_DEBUG", "") not in ("", "0")


def printable(text: str) -> str:
    """Return TEXT on one line, with nothing in it that a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c in "\n\t" else repr(c)[1:-1] for c in text)


def listed(things: Iterable[object], most: int = 5) -> str:
    """Join the first few of THINGS, each once, and say how many more there are."""
    names = list(dict.fromkeys(map(str, things)))
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def line(text: str) -> None:
    # A terminal that has gone away must not stop a change half-way.
    with suppress(OSError):
        print(text + "\n", end="", file=sys.stderr, flush=True)


def say(message: str) -> None:
    line(f"{program}: {printable(message)}")


def command(argv: Sequence[str]) -> None:
    if debugging():
        import shlex

        say("+ " + shlex.join(argv))


def fault(where: str, error: BaseException) -> None:
    """Record a failure that nobody is there to see, for `pcc doctor`. Never raises."""
    entry = {"at": clock.stamp(time.time()), "where": where, "message": str(explain(error))}
    with suppress(OSError):
        path = os.path.join(places.folder(), FAULTS)
        if os.path.exists(path) and os.path.getsize(path) > _FAULTS_LIMIT:
            os.replace(path, path + ".1")
        with open(path, "a") as file:
            file.write(json.dumps(entry) + "\n")
