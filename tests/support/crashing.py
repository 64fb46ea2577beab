"""Usage: python crashing.py N TOOL ARGUMENTS…

Runs a tool, and kills it with SIGKILL just before its Nth child process, rename or tree removal.
"""

import os
import runpy
import signal
import sys

remaining = int(sys.argv[1])


def count(event, _):
    global remaining
    if event in ("subprocess.Popen", "os.fork", "os.rename", "shutil.rmtree"):
        remaining -= 1
        if not remaining:
            os.kill(os.getpid(), signal.SIGKILL)


del sys.argv[:2]
sys.addaudithook(count)
runpy.run_module(sys.argv[0], run_name="__main__")
