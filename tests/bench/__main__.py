"""Usage: just bench [TOPIC…]

Runs each tests/bench/bench_TOPIC.py in a scratch world, and prints its ratios beside their targets.
Last it repeats what missed or was not measured. The status is 1 if one missed, or a topic failed.
"""

import importlib
import os
import sys
import time
import traceback
from pathlib import Path

import pytest

from bench import pairs
from support import world

TOPICS = [
    file.stem.removeprefix("bench_") for file in sorted(Path(__file__).parent.glob("bench_*"))
]


def measure(topic, machine):
    with pairs.scratch_folder() as scratch:
        os.environ["PATH"] = machine["PATH"]
        contained = world.environment(scratch)
        os.environ.clear()
        os.environ.update(contained)
        os.environ.update({name: machine[name] for name in machine if name.startswith("BENCH_")})
        os.chdir(scratch)
        try:
            yield from importlib.import_module(f"bench.bench_{topic}").measure(scratch)
        finally:
            os.chdir("/")


def main(topics):
    if unknown := set(topics) - set(TOPICS):
        sys.exit(f"There is no topic {min(unknown)}. There are: {', '.join(TOPICS)}.")
    machine, began = dict(os.environ), time.monotonic()
    figures, skipped, failed = [], [], []
    for topic in topics:
        print(topic, flush=True)
        start = time.monotonic()
        try:
            for figure in measure(topic, machine):
                figures.append((topic, figure))
                print(f"  {figure}", flush=True)
        except pytest.skip.Exception as reason:
            skipped.append(f"{topic}: the rest was not measured: it {reason}")
        except (Exception, pytest.fail.Exception) as error:
            traceback.print_exc()
            failed.append(f"{topic}: FAILED with {type(error).__name__}")
        print(f"  ({time.monotonic() - start:.0f} s)", flush=True)
    others = [f"{topic}: {figure}" for topic, figure in figures if figure.verdict != pairs.MET]
    missed = sum(figure.verdict == pairs.MISSED for _, figure in figures)
    met, minutes = len(figures) - len(others), (time.monotonic() - began) / 60
    print(f"\n{met} targets met and {missed} missed, in {minutes:.1f} minutes.")
    print(*(f"  {line}\n" for line in others + skipped + failed), sep="", end="")
    return bool(missed or failed)


sys.exit(main(sys.argv[1:] or TOPICS))
