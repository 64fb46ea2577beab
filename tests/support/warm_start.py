"""As `sitecustomize`, this hands a starting pcc command to a server of `support.warm`.

It stays as that command's stand-in: it passes signals on, and ends as the command ends.
"""

import _signal
import _socket
import marshal
import os
import sys

SIGNALS = (_signal.SIGHUP, _signal.SIGINT, _signal.SIGQUIT, _signal.SIGTERM)
# These are known by their own process, or by its parent.
COLD_VERBS = {
    "pcc_front": ("start", "stop", "run", "resume"),
    "pcc_sandbox": ("_serve", "_hold"),
    "pcc_session": ("run", "claude", "resume"),
    "pcc_task": ("supervise", "runner"),
}


def circumstances():
    """What a process inherits and cannot be given. It is part of each socket's name."""
    with open("/proc/self/limits", "rb") as file:
        limits = sum(file.read())
    spaces = (os.stat(f"/proc/self/ns/{kind}").st_ino for kind in ("mnt", "net", "pid", "user"))
    return f"{hash((os.geteuid(), limits, *spaces)):x}"


def command():
    """The tool's package and its `sys.argv`, if it may be forked."""
    words = sys.orig_argv[1:] or [""]
    if words[:2] == ["-P", "-m"]:
        package, argv = words[2], ["-m", *words[3:]]
    else:
        name = os.path.basename(words[0])
        package, argv = (
            "pcc_front" if name in ("parallel-cc", "pcc") else name.replace("-", "_"),
            words,
        )
    if not package.startswith("pcc_") or set(argv[1:4]) & set(COLD_VERBS.get(package, ())):
        return None
    odd = ("LD_PRELOAD", "LC_", "PYTHON")
    is_plain = {name for name in os.environ if name.startswith(odd)} <= {"PYTHONPATH", "LC_CTYPE"}
    is_ours = os.environ["PYTHONPATH"] == os.path.dirname(__file__)
    return (package, argv) if is_plain and is_ours and not any(map(os.isatty, range(3))) else None


def server_of(package):
    """A connection, or None where the command must start by itself."""
    own = f"{os.path.dirname(__file__)}/{circumstances()}-{package}"
    for path in (f"{own}-{os.environ.get('SANDBOX_PROVIDER')}", own):
        server = _socket.socket(_socket.AF_UNIX)
        if not server.connect_ex(path):
            return server
        server.close()
    return None


def hand_over(package, argv):
    listed = map(int, os.listdir("/proc/self/fd"))
    fds = [fd for fd in listed if os.path.lexists(f"/proc/self/fd/{fd}")]
    if fds[:3] != [0, 1, 2] or not os.path.exists(os.readlink("/proc/self/cwd")):
        return
    if not (server := server_of(package)):
        return
    ignored = [number for number in SIGNALS if _signal.getsignal(number) == _signal.SIG_IGN]
    request = marshal.dumps((argv, fds, dict(os.environ), os.getcwd(), os.umask(0), ignored))
    rights = b"".join(fd.to_bytes(4, sys.byteorder) for fd in fds)
    server.sendmsg([len(request).to_bytes(4)], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)])
    server.sendall(request)
    for number in set(SIGNALS).difference(ignored):
        _signal.signal(number, lambda number, _: server.send(bytes([number])))
    for fd in fds:
        os.close(fd)
    status = int(server.recv(8) or 70)
    if status < 0:
        if -status != _signal.SIGKILL:
            _signal.signal(-status, _signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status)


if __name__ == "sitecustomize" and (found := command()):
    hand_over(*found)
