"""The servers of `support.warm`: one for each tool, loaded at its first call, until stdin ends."""

import atexit
import fcntl
import gc
import importlib
import marshal
import os
import pkgutil
import select
import signal
import socket
import sys
import threading
import time
from contextlib import nullcontext, suppress

import sitecustomize

# What each loads beside its own modules. A name may end in the provider that it is for.
SERVERS = {
    "pcc_board": ("uvicorn",),
    "pcc_claim": (),
    "pcc_front": (),
    "pcc_mcp": ("anyio._backends._asyncio", "httpcore2", "uvicorn"),
    "pcc_merge": (),
    "pcc_merge_watch": ("concurrent.futures.thread",),
    "pcc_review": (),
    "pcc_sandbox": ("psutil",),
    "pcc_sandbox-cloudflare": ("httpx", "httpcore"),
    "pcc_sandbox-daytona": ("daytona.v2",),
    "pcc_sandbox-docker": ("docker",),
    "pcc_sandbox-e2b": ("e2b",),
    "pcc_sandbox-nomad": ("httpx", "httpcore", "websockets.sync.client"),
    "pcc_session": (),
    "pcc_sync": ("hashlib", "pathspec", "tarfile", "zstandard"),
    "pcc_task": (),
}


def load(package, libraries):
    is_mcp = package == "pcc_mcp"
    with importlib.import_module("pcc_mcp.loading").quickly() if is_mcp else nullcontext():
        for name in ("pcc_common", package):
            for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
                with suppress(Exception):  # The command that needs it will say what is wrong.
                    importlib.import_module(module.name)
        for name in libraries:
            importlib.import_module(name)
    gc.freeze()


def serve(listener):
    """Returns in each child, with its request."""
    woken, waking = socket.socketpair()
    waking.setblocking(False)
    signal.set_wakeup_fd(waking.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    callers = {}
    while 0 not in (ready := select.select([0, listener, woken, *callers.values()], [], [])[0]):
        for pid, caller in list(callers.items()):
            if caller in ready:
                pass_signal(pid, callers)
        if woken in ready:
            woken.recv(4096)
            reap(callers)
        if listener in ready:
            caller, _ = listener.accept()
            size, streams, *_ = socket.recv_fds(caller, 4, 64)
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


def pass_signal(pid, callers):
    said = b""
    with suppress(ConnectionError):
        said = callers[pid].recv(1)
    os.kill(pid, said[0] if said else signal.SIGKILL)
    if not said:
        callers.pop(pid).close()


def reap(callers):
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if caller := callers.pop(ended[0], None):
                with caller, suppress(ConnectionError):
                    caller.send(b"%d" % os.waitstatus_to_exitcode(ended[1]))


def take_over(streams, argv, fds, environment, directory, umask, ignored):
    os.setsid()
    os.chdir(directory)
    os.umask(umask)
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    for number in sitecustomize.SIGNALS:
        usual = signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL
        signal.signal(number, signal.SIG_IGN if number in ignored else usual)
    aside = [fcntl.fcntl(stream, fcntl.F_DUPFD, max(fds) + 1) for stream in streams]
    for stream in streams:
        os.close(stream)
    for stream, fd in zip(aside, fds, strict=True):
        os.dup2(stream, fd)
        os.close(stream)
    for fd, name in enumerate(("stdin", "stdout", "stderr")):
        mode, errors = "w" if fd else "r", getattr(sys, name).errors
        stream = open(fd, mode, 1 if fd == 2 else -1, errors=errors, newline="\n", closefd=False)  # noqa: SIM115
        setattr(sys, name, stream)
    sys.argv[:] = argv


def run(package):
    """It ends as Python would, but for taking the modules apart."""
    try:
        status = importlib.import_module(f"{package}.__main__").main()
    except SystemExit as done:
        status = done.code
    threading._shutdown()
    atexit._run_exitfuncs()
    try:
        sys.stdout.flush()
    except OSError as error:
        print(f"Exception ignored in: {sys.stdout}: {error!r}", file=sys.stderr)
        status = 120
    gc.collect()
    os._exit(status or 0)


def main():
    for name, libraries in SERVERS.items():
        path = f"{os.environ['PYTHONPATH']}/{sitecustomize.circumstances()}-{name}"
        listener = socket.create_server(path, family=socket.AF_UNIX, backlog=256)
        if not os.fork():
            if 0 in select.select([0, listener], [], [])[0]:
                os._exit(0)
            package = name.partition("-")[0]
            load(package, libraries)
            take_over(*serve(listener))
            run(package)
        listener.close()
    print("listening", flush=True)


main()
