"""Random work and kills from several processes, and a check that pcc keeps its promises."""

import itertools
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import click

from soak import commands, crew
from soak.invariants import Broken
from soak.stage import Stage

PER_REPOSITORY = 500


@click.command(help=__doc__)
@click.argument("steps", type=click.IntRange(1), default=10_000)
@click.argument("seed", type=int, default=lambda: random.randrange(10**6))
@click.option("--workers", type=click.IntRange(1), default=3, help="How many processes at once.")
@click.option("--keep", is_flag=True, help="Keep the repositories and their lists of steps.")
def main(steps, seed, workers, keep):
    commands.preload()
    top = Path(tempfile.mkdtemp(prefix="pcc-soak-")).resolve()
    counts, began, path = Counter(), time.monotonic(), os.environ["PATH"]
    for own_seed, done in enumerate(range(0, steps, PER_REPOSITORY), seed):
        stage, share = Stage(top / str(own_seed)), min(PER_REPOSITORY, steps - done)
        os.environ["PATH"] = path
        stage.build()
        try:
            counts += crew.work(stage, share, own_seed, workers)
        except Broken as fault:
            print(*stage.notes("steps"), sep="\n")
            sys.exit(f"FAILED: {fault}\nSee {stage.top}. Again: just soak {share} {own_seed}")
        print(f"seed {own_seed}: {done + share} steps", flush=True)
        if not keep:
            shutil.rmtree(stage.top)
    _report(counts)
    cpu = sum(os.times()[:4])
    print(f"{steps} steps from seed {seed}: {time.monotonic() - began:.0f} s, {cpu:.0f} s of CPU")
    print(f"Kept in {top}") if keep else shutil.rmtree(top)


def _report(counts):
    rows = [(*key.split(": "), count) for key, count in sorted(counts.items())]
    for title, group in itertools.groupby(rows, lambda row: row[0]):
        parts = {what: count for _, what, count in group}
        listed = ", ".join(f"{what} {count}" for what, count in parts.items())
        print(f"{title} ({sum(parts.values())}): {listed}")


if __name__ == "__main__":
    main()
