"""Usage: just bench [TOPIC…]

Runs each tests/bench/bench_TOPIC.py in a scratch world, and prints its ratios beside their targets.
"""

import importlib
import os
import sys
import tempfile
from pathlib import Path

from support import world

topics = sys.argv[1:] or [file.stem[6:] for file in sorted(Path(__file__).parent.glob("bench_*"))]
machine = dict(os.environ)
for topic in topics:
    with tempfile.TemporaryDirectory(prefix="pcc-bench-") as folder:
        scratch = Path(folder).resolve()
        os.environ["PATH"] = machine["PATH"]
        contained = world.environment(scratch)
        os.environ.clear()
        os.environ.update(contained)
        os.chdir(scratch)
        print(topic, flush=True)
        for figure in importlib.import_module(f"bench.bench_{topic}").measure(scratch):
            print(f"  {figure}", flush=True)
        os.chdir("/")
