"""Timing a thing against its yardstick, turn about, so that the machine's mood cancels out."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

FLOOR = [sys.executable, "-c", "import click, json, sqlite3, subprocess"]
MET, MISSED = "ok", "MISSED"
# A child's peak starts at its parent's size, so the parent must be small.
_METER = """import os, sys, time
start, quiet = time.perf_counter(), [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, used = os.wait4(pid, 0)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Figure(NamedTuple):
    what: str
    value: float | None
    unit: str
    target: float
    detail: str = ""
    is_least: bool = False
    """The target is the least that will do, and not the most."""

    @property
    def verdict(self):
        if self.value is None:
            return "NOT MEASURED"
        is_met = self.value >= self.target if self.is_least else self.value <= self.target
        return MET if is_met else MISSED

    def __str__(self):
        measured = f"{'?' if self.value is None else format(self.value, '.2f')} {self.unit}"
        target = f"target {'≥' if self.is_least else '≤'} {self.target:g}"
        return f"{self.what:<52} {measured:<30} {target:<13} {self.verdict:<6} {self.detail}"


def timed(argv, *, stdin=b"", status=0, **options):
    """Seconds that a command takes. A wrong status stops the benchmark."""
    start = time.perf_counter()
    done = subprocess.run([str(a) for a in argv], input=stdin, capture_output=True, **options)
    elapsed = time.perf_counter() - start
    expected = status if isinstance(status, tuple) else [status]
    assert done.returncode in expected, f"{argv}: {done.stderr.decode()}"
    return elapsed


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    """The peak of the command, or of its largest child."""


def cost(argv, *, stdin="", status=0, **options):
    metered = [sys.executable, "-IS", "-c", _METER, *map(str, argv)]
    done = subprocess.run(metered, input=stdin, capture_output=True, text=True, **options)
    assert done.returncode == status, f"{argv}: {done.stderr[-2000:]}"
    seconds, cpu, peak = map(float, done.stdout.split())
    return Cost(seconds, cpu, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


@contextmanager
def scratch_folder(*, in_memory=False):
    """IN_MEMORY is for very many files, and holds only if the system has the room."""
    room = os.statvfs("/dev/shm") if in_memory and os.path.isdir("/dev/shm") else None
    place = "/dev/shm" if room and room.f_bavail * room.f_frsize > 6 << 30 else None
    with tempfile.TemporaryDirectory(prefix="pcc-bench-", dir=place) as folder:
        yield Path(folder).resolve()
        # Several times as quick as Python, which then deals with whatever is read-only.
        subprocess.run(["rm", "-rf", *Path(folder).iterdir()], stderr=subprocess.DEVNULL)


def floor():
    return timed(FLOOR)


def ratio(what, ours, yardstick=floor, unit="floors", *, target, rounds=21):
    """The median of OURS() / YARDSTICK(), each giving seconds, after one round to warm up."""
    pairs = [(ours(), yardstick()) for _ in range(rounds + 1)][1:]
    mine, theirs = (statistics.median(side) * 1000 for side in zip(*pairs, strict=True))
    value = statistics.median(a / b for a, b in pairs)
    return Figure(what, value, unit, target, f"{mine:.1f} ms / {theirs:.1f} ms")


def source_tree(count):
    """{path: text} for COUNT small files, a hundred to a folder."""
    body = "".join(f"def function_{n}():\n    return {n}\n\n\n" for n in range(20))
    return {f"src/part{n // 100}/file{n}.py": f"# {n}\n{body}" for n in range(count)}
