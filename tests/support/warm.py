"""Commands with their imports already paid for, whoever starts them.

With `variables()` in its environment, a pcc command is forked from a server that has only imported.
It is still the real code in a process of its own, with the caller's streams, folder and variables.
It has another parent and process group, and its pid is not the one that its caller knows: give
COLD to a command where that is the point, or mark the test `cold`.
"""

import atexit
import compileall
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

COLD = {"PYTHONPATH": ""}
INHERITED = "PCC_TEST_WARM"

running = {"PYTHONPATH": os.environ[INHERITED]} if INHERITED in os.environ else {}
"""The variables, if this process or its parent has started the servers."""


def variables():
    if not running and sys.platform == "linux" and not os.environ.get("PCC_TEST_COLD"):
        running["PYTHONPATH"] = os.environ[INHERITED] = _start()
    return running


def _start():
    folder = tempfile.mkdtemp(prefix="pcc-warm-", dir="/tmp")  # A socket's path must be short.
    shutil.copy(Path(__file__).with_name("warm_start.py"), f"{folder}/sitecustomize.py")
    compileall.compile_dir(folder, quiet=1)
    servers = subprocess.Popen(
        [sys.executable, "-P", Path(__file__).with_name("warm_server.py")],
        cwd="/",
        env={"LANG": "C.UTF-8", "HOME": folder, "PYTHONPATH": folder},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    )
    assert servers.stdout.readline() == b"listening\n"
    atexit.register(shutil.rmtree, folder)
    atexit.register(servers.communicate)
    return folder
