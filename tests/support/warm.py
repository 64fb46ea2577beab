"""pcc-sandbox with its imports already paid for: a cloud's SDK takes a second to load.

Each call is still a process of its own, forked from one that has only imported.
"""

import importlib
import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support import world

MODULES = (
    "e2b",
    "daytona.v2",
    "websockets.sync.client",
    "docker",
    "psutil",
    "pcc_common.cli",
    "pcc_sandbox.running",
)


@contextmanager
def sandbox():
    """Yields a function that is called like the command, and gives bytes."""
    server = subprocess.Popen(
        [sys.executable, "-P", "-c", "from support.warm import serve; serve()"],
        env={"PYTHONPATH": str(world.ROOT / "tests"), "LANG": "C.UTF-8"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )

    def call(*arguments, stdin=b"", status=0, env=None):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "0").write_bytes(stdin)
            request = [
                list(map(str, arguments)),
                {**os.environ, **(env or {})},
                os.getcwd(),
                folder,
            ]
            print(json.dumps(request), file=server.stdin, flush=True)
            code = int(server.stdout.readline())
            out, err = (Path(folder, name).read_bytes() for name in "12")
        assert status is None or code == status, f"{arguments}: {err.decode(errors='replace')}"
        return subprocess.CompletedProcess(arguments, code, out, err)

    with server:
        yield call


def serve():
    for module in MODULES:
        importlib.import_module(module)
    for line in sys.stdin:
        if pid := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
        else:
            _be_the_command(*json.loads(line))


def _be_the_command(arguments, environment, directory, folder):
    from pcc_sandbox.__main__ import main

    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    for number in range(3):
        os.dup2(os.open(f"{folder}/{number}", os.O_RDWR | os.O_CREAT), number)
    sys.argv[1:] = arguments
    try:
        main()
    except SystemExit as done:
        sys.stdout.flush()
        os._exit(done.code)
