"""Runs a tool with its imports already paid for, which are most of what a short command costs.

Each call is still a process of its own, forked from one that has only imported.
"""

import atexit
import importlib
import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from support import world

MERGING = (
    *(f"pcc_merge.verbs.{verb}" for verb in ("check", "land", "radar", "rebase")),
    *(f"pcc_session.verbs.{verb}" for verb in ("create", "events")),
    "pcc_merge.resolver.languages.python",
)
# A cloud's SDK takes a second to load.
BOXES = ("e2b", "daytona.v2", "websockets.sync.client", "docker", "psutil", "pcc_sandbox.running")


def records(*argv, cwd, status=0, stdin="", env=None):
    """Like `world.records`."""
    done = _run(MERGING, argv, cwd, status, stdin.encode(), env)
    return world.checked_records(done.stdout.decode())


def sandbox(*arguments, stdin=b"", status=0, env=None):
    """pcc-sandbox, in bytes."""
    return _run(BOXES, ["pcc-sandbox", *arguments], ".", status, stdin, env)


def _run(modules, argv, cwd, status, stdin, env):
    server = _server(modules)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "0").write_bytes(stdin)
        request = [[*map(str, argv)], {**os.environ, **(env or {})}, os.path.abspath(cwd), folder]
        print(json.dumps(request), file=server.stdin, flush=True)
        code = int(server.stdout.readline())
        out, err = (Path(folder, name).read_bytes() for name in "12")
    assert status is None or code == status, f"{argv}: {(out + err).decode(errors='replace')}"
    return subprocess.CompletedProcess(argv, code, out, err)


@cache
def _server(modules):
    server = subprocess.Popen(
        [sys.executable, "-P", __file__, "pcc_common.cli", *modules],
        cwd="/",
        env={"PYTHONPATH": str(world.ROOT / "tests"), "LANG": "C.UTF-8"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    atexit.register(server.communicate)
    return server


def _serve():
    for module in sys.argv[1:]:
        importlib.import_module(module)
    for line in sys.stdin:
        if pid := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
        else:
            _be_the_command(*json.loads(line))


def _be_the_command(argv, environment, directory, folder):
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    for number in range(3):
        os.dup2(os.open(f"{folder}/{number}", os.O_RDWR | os.O_CREAT), number)
    sys.argv[:] = argv
    try:
        importlib.import_module(f"{argv[0].replace('-', '_')}.__main__").main()
    except SystemExit as done:
        sys.stdout.flush()
        os._exit(done.code)


if __name__ == "__main__":
    _serve()
