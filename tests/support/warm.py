"""Commands with their imports already paid for, whoever starts them.

With `variables()` in its environment, a pcc command is forked from a server that has only imported.
It is still the real code in a process of its own, with the caller's streams, folder and variables.
It has another parent and process group, and its pid is not the one that its caller knows: give
COLD to a command where that is the point.
"""

import atexit
import gc
import importlib
import marshal
import os
import pkgutil
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

COLD = {"PYTHONPATH": ""}

_TOOLS = ("common", "session", "claim", "merge_watch", "sync", "sandbox", "review", "merge", "task")
_FACES = ("mcp", "board")
_UNLOADED = ("pcc_sandbox.providers.", "pcc_merge.resolver.languages.")
"""Each brings a library that few tests need."""
_ALSO = ("pcc_sandbox.providers.native", "anyio._backends._asyncio", "httpcore2", "uvicorn")


@cache
def variables():
    folder = tempfile.mkdtemp(prefix="pcc-warm-", dir="/tmp")  # A socket's path must be short.
    shutil.copy(Path(__file__).with_name("warm_start.py"), f"{folder}/sitecustomize.py")
    with socket.create_server(f"{folder}/socket", family=socket.AF_UNIX, backlog=256) as listener:
        server = subprocess.Popen(
            [sys.executable, "-P", __file__, str(listener.fileno())],
            cwd="/",
            env={"LANG": "C.UTF-8", "HOME": folder},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
        )
    atexit.register(shutil.rmtree, folder)
    atexit.register(server.communicate)
    return {"PYTHONPATH": folder}


def _load():
    from pcc_mcp import loading

    with loading.quickly():
        for tool in (*_TOOLS, *_FACES):
            package = importlib.import_module(f"pcc_{tool}")
            for module in pkgutil.walk_packages(package.__path__, f"pcc_{tool}."):
                if not module.name.startswith(_UNLOADED):
                    importlib.import_module(module.name)
        for name in _ALSO:
            importlib.import_module(name)
    gc.freeze()


def _serve(listener):
    """Until stdin ends. Returns in each child, with its request."""
    woken, waking = socket.socketpair()
    waking.setblocking(False)
    signal.set_wakeup_fd(waking.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    callers = {}
    while 0 not in (ready := select.select([0, listener, woken, *callers.values()], [], [])[0]):
        for pid, caller in list(callers.items()):
            if caller in ready:
                _signal(pid, callers)
        if woken in ready:
            woken.recv(4096)
            _reap(callers)
        if listener in ready:
            caller, _ = listener.accept()
            size, streams, *_ = socket.recv_fds(caller, 4, 3)
            request = caller.recv(int.from_bytes(size), socket.MSG_WAITALL) if size else b""
            if size and len(request) == int.from_bytes(size):  # Else it was killed meanwhile.
                if not (pid := os.fork()):
                    signal.set_wakeup_fd(-1)
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    for held in (listener, woken, waking, caller, *callers.values()):
                        held.close()
                    return streams, *marshal.loads(request)
                callers[pid] = caller
            for fd in streams:
                os.close(fd)
    for pid in callers:
        os.kill(pid, signal.SIGKILL)
    os._exit(0)


def _signal(pid, callers):
    said = b""
    with suppress(ConnectionError):
        said = callers[pid].recv(1)
    os.kill(pid, said[0] if said else signal.SIGKILL)
    if not said:
        callers.pop(pid).close()


def _reap(callers):
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if caller := callers.pop(ended[0], None):
                with caller, suppress(ConnectionError):
                    caller.send(b"%d" % os.waitstatus_to_exitcode(ended[1]))


def _be(streams, package, argv, environment, directory, ignored):
    os.setsid()
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    for number in ignored:
        signal.signal(number, signal.SIG_IGN)
    for fd, name in enumerate(("stdin", "stdout", "stderr")):
        os.dup2(streams[fd], fd)
        os.close(streams[fd])
        mode, errors = "w" if fd else "r", getattr(sys, name).errors
        setattr(sys, name, open(fd, mode, 1 if fd == 2 else -1, errors=errors, closefd=False))  # noqa: SIM115
    sys.argv[:] = argv
    try:
        sys.exit(importlib.import_module(f"{package}.__main__").main())
    except SystemExit as done:
        for thread in threading.enumerate():
            if thread is not threading.current_thread() and not thread.daemon:
                thread.join()
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(done.code or 0)


if __name__ == "__main__":
    _load()
    _be(*_serve(socket.socket(fileno=int(sys.argv[1]))))
