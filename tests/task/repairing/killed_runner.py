"""Usage: killed_runner.py MOMENT REACH BATCH

Runs a batch's runner, and kills it with SIGKILL at that moment. See `soak.fuses`.
"""

import os
import sqlite3  # noqa: F401  The fuse counts its writes.
import sys

from pcc_task.__main__ import main
from soak.fuses import Fuse

moment, reach, batch = sys.argv[1:]
os.setpgid(0, 0)
fuse = Fuse()
fuse.light(int(moment), reach, 1000)
fuse.attach()
sys.argv[:] = ["pcc-task", "runner", batch]
main()
