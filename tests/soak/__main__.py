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

from soak import commands, crew, invariants, plans
from soak.actor import GAVE_UP
from soak.invariants import Broken
from soak.stage import Stage
from support import warm

PER_REPOSITORY = 500


@click.command(help=__doc__)
@click.argument("steps", type=click.IntRange(1), default=10_000)
@click.argument("seed", type=int, default=lambda: random.randrange(10**6))
@click.option("--workers", type=click.IntRange(1), default=3, help="How many processes at once.")
@click.option(
    "--plans",
    "plan_count",
    type=click.IntRange(0),
    default=1 if shutil.which("bwrap") else 0,
    help="How many plans to run in boxes, beside each repository's steps.",
)
@click.option("--keep", is_flag=True, help="Keep the repositories and their lists of steps.")
def main(steps, seed, workers, plan_count, keep):
    warm.variables()
    commands.preload()
    top = Path(tempfile.mkdtemp(prefix="pcc-soak-")).resolve()
    counts, began, path = Counter(), time.monotonic(), os.environ["PATH"]
    for own_seed, done in enumerate(range(0, steps, PER_REPOSITORY), seed):
        stage, share = Stage(top / str(own_seed)), min(PER_REPOSITORY, steps - done)
        os.environ["PATH"] = path
        stage.build()
        try:
            with plans.meanwhile(stage.top, own_seed, plan_count, counts):
                counts += crew.work(stage, share, own_seed, workers)
        except Broken as fault:
            print(*stage.notes("steps"), sep="\n")
            _report(counts)
            sys.exit(f"FAILED: {fault}\nSee {stage.top}. Again: just soak {share} {own_seed}")
        finally:
            for book in stage.top.glob("servers-*"):
                for server in invariants.running_servers(stage, book.name):
                    server.kill()
        print(f"seed {own_seed}: {done + share} steps", flush=True)
        if not keep:
            shutil.rmtree(stage.top)
    _report(counts)
    print(f"{steps} steps from seed {seed}: {time.monotonic() - began:.0f} s")
    print(f"Kept in {top}") if keep else shutil.rmtree(top)


def _report(counts):
    rows = [(*key.split(": ", 1), count) for key, count in sorted(counts.items())]
    for title, group in itertools.groupby(rows, lambda row: row[0]):
        parts = {what: count for _, what, count in group}
        listed = ", ".join(f"{what} {count}" for what, count in parts.items())
        if title == GAVE_UP:
            listed = "".join(f"\n  {count} x {what}" for what, count in parts.items())
        print(f"{title} ({sum(parts.values())}): {listed}")


if __name__ == "__main__":
    main()
