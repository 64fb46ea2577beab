"""Timing a thing against its yardstick, turn about, so that the machine's mood cancels out."""

import statistics
import subprocess
import sys
import time
from typing import NamedTuple

FLOOR = [sys.executable, "-c", "import click, json, sqlite3, subprocess"]


class Figure(NamedTuple):
    what: str
    value: float
    unit: str
    target: float
    detail: str = ""

    def __str__(self):
        verdict = "ok" if self.value <= self.target else "MISSED"
        measured = f"{self.value:.2f} {self.unit}"
        return f"{self.what:<46} {measured:<34} target {self.target:<4g} {verdict:<6} {self.detail}"


def timed(argv, *, stdin=b"", status=0, **options):
    """Seconds that a command takes. A wrong status stops the benchmark."""
    start = time.perf_counter()
    done = subprocess.run([str(a) for a in argv], input=stdin, capture_output=True, **options)
    elapsed = time.perf_counter() - start
    assert done.returncode == status, f"{argv}: {done.stderr.decode()}"
    return elapsed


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
