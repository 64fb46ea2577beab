"""pcc's real command lines, each in a fork of a process that has imported the tools already."""

import gc
import importlib
import json
import os
import pkgutil
import re
import select
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from multiprocessing import Pipe
from typing import NamedTuple

from pcc_common.system import children
from pcc_common.tools import Sibling
from pcc_task.running import runner
from soak import kills
from soak.fuses import Fuse
from soak.invariants import Broken

PATIENCE = 300
_LIFELINE = 3
"""Every descendant holds stdout open here too, so its end means that the last of them is gone."""
_CRASH = re.compile(r"Traceback|unexpected \w+:|cannot use the store")


def preload():
    for tool in ("pcc_common", "pcc_session", "pcc_claim", "pcc_merge", "pcc_task"):
        for module in pkgutil.walk_packages(importlib.import_module(tool).__path__, f"{tool}."):
            if ".languages." not in module.name:
                importlib.import_module(module.name)
    # A launch would refill the spares in the background. The model does that as a step.
    Sibling.detach = lambda *_args, **_options: 0
    gc.freeze()


class Result(NamedTuple):
    status: int
    records: list
    said: str
    killed: bool


class Command:
    """With ALONE, `finish` does not wait for what it started, such as a box.

    With NO_RUNNER it prints a `batch` record and exits where it would start a task's runner.
    """

    def __init__(self, *argv, cwd, env=None, fuse=None, alone=False, no_runner=False):
        self._alone, self._no_runner = alone, no_runner
        self.argv, self.fuse = [*map(str, argv)], fuse or Fuse()
        self._errors, self._output = tempfile.TemporaryFile(), b""  # noqa: SIM115
        (stdin, self._stdin), (self._stdout, stdout) = os.pipe(), os.pipe()
        self.pid = os.fork()
        if not self.pid:
            self._become([stdin, stdout, self._errors.fileno(), stdout], cwd, env or {})
        os.close(stdin)
        os.close(stdout)

    def first_line(self):
        """Empty if it ends without one."""
        while b"\n" not in self._output and self._read():
            pass
        line, _, self._output = self._output.partition(b"\n")
        return line.decode()

    def finish(self):
        """Close its stdin, and wait for it and for all that it started."""
        os.close(self._stdin)
        while self._read():
            pass
        os.close(self._stdout)
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        with self._errors:
            self._errors.seek(0)
            said = self._errors.read().decode(errors="replace")
        if _CRASH.search(said):
            raise Broken(f"a command crashed: {' '.join(self.argv)}\n{said}")
        records = [json.loads(line) for line in self._output.splitlines()]
        return Result(status, records, said, self.fuse.blown)

    def _read(self):
        if not select.select([self._stdout], [], [], PATIENCE)[0]:
            kills.kill(self.pid, group=True)
            raise Broken(f"a command hung: {' '.join(self.argv)}")
        self._output += (more := os.read(self._stdout, 65536))
        return bool(more)

    def _become(self, descriptors, cwd, env):
        try:
            os.setpgid(0, 0)
            for number, descriptor in enumerate([os.dup(d) for d in descriptors]):
                os.dup2(descriptor, number)
            os.closerange(_LIFELINE + 1, 1024)
            sys.stdin = open(0, closefd=False)  # noqa: SIM115
            os.chdir(cwd)
            os.environ.update(env)
            if self._alone:
                os.set_inheritable(_LIFELINE, False)
            else:
                _hand_down_the_lifeline()
            if self._no_runner:
                runner.launch = _name_the_batch
            self.fuse.attach()
            if "land" in self.argv:
                _fork_siblings()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        _be(self.argv)


def _be(argv):
    status = 1
    try:
        sys.argv[:] = argv
        importlib.import_module(f"{argv[0].replace('-', '_')}.__main__").main()
    except SystemExit as done:
        sys.stdout.flush()
        status = done.code
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def _hand_down_the_lifeline():
    start = subprocess.Popen.__init__

    def start_with_it(*args, pass_fds=(), **options):
        start(*args, pass_fds=[*pass_fds, _LIFELINE], **options)

    subprocess.Popen.__init__ = start_with_it


def _name_the_batch(batch):
    print(json.dumps({"type": "batch", "id": batch}), flush=True)
    os._exit(0)


def _fork_siblings():
    """The tools that this one runs come from a fork made now: SQLite must not be open in one."""
    ours, theirs = Pipe()
    if not os.fork():
        ours.close()
        with suppress(EOFError, OSError):
            while True:
                theirs.send(_sibling(*theirs.recv()))
        os._exit(0)
    theirs.close()
    run, turn = children.run, threading.Lock()

    def run_or_fork(argv, **options):
        if argv[:3] != [sys.executable, "-P", "-m"]:
            return run(argv, **options)
        try:
            with turn:
                ours.send((argv[3:], options["cwd"], options["stdin"]))
                reply = ours.recv()
        except (EOFError, ConnectionError):  # The fuse blew in the fork, which is part of us.
            kills.kill(os.getpid())
        if isinstance(reply, OSError):
            raise reply
        return subprocess.CompletedProcess(argv, *reply)

    children.run = run_or_fork


def _sibling(argv, directory, stdin):
    try:
        os.chdir(directory)
    except OSError as error:
        return error
    streams = [tempfile.TemporaryFile() for _ in range(3)]  # noqa: SIM115
    os.pwrite(streams[0].fileno(), stdin, 0)
    if not (pid := os.fork()):
        for number, stream in enumerate(streams):
            os.dup2(stream.fileno(), number)
        _be(argv)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    return status, *(os.pread(stream.fileno(), 1 << 24, 0) for stream in streams[1:])
