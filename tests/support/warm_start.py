"""As `sitecustomize`, this hands a starting pcc command to the server of `support.warm`.

It stays as that command's stand-in: it passes signals on, and ends as the command ends.
"""

import _signal
import _socket
import marshal
import os
import sys

SIGNALS = (_signal.SIGHUP, _signal.SIGINT, _signal.SIGQUIT, _signal.SIGTERM)
# These are known by their own process, or by its parent.
COLD_VERBS = {"pcc_session": ("run", "claude", "resume"), "pcc_task": ("supervise", "runner")}


def command():
    """The tool's package and its `sys.argv`, if it may be forked."""
    words = sys.orig_argv[1:]
    if words[:2] == ["-P", "-m"]:
        package, argv = words[2], ["-m", *words[3:]]
    else:
        package, argv = os.path.basename(words[0]).replace("-", "_") if words else "", words
    # The listing has one descriptor of its own.
    is_plain = len(os.listdir("/dev/fd")) == 4 and not any(map(os.isatty, range(3)))
    is_tool = package.startswith("pcc_") and package != "pcc_front"
    is_known = any(verb in COLD_VERBS.get(package, ()) for verb in argv[1:2])
    return (package, argv) if is_tool and is_plain and not is_known else None


def hand_over(package, argv):
    server = _socket.socket(_socket.AF_UNIX)
    server.connect(os.path.join(os.path.dirname(__file__), "socket"))
    ignored = [number for number in SIGNALS if _signal.getsignal(number) == _signal.SIG_IGN]
    request = marshal.dumps((package, argv, dict(os.environ), os.getcwd(), ignored))
    streams = b"".join(fd.to_bytes(4, sys.byteorder) for fd in range(3))
    server.sendmsg([len(request).to_bytes(4)], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
    server.sendall(request)
    for number in set(SIGNALS).difference(ignored):
        _signal.signal(number, lambda number, _: server.send(bytes([number])))
    for fd in range(3):
        os.close(fd)
    status = int(server.recv(8) or 70)
    if status < 0:
        if -status != _signal.SIGKILL:
            _signal.signal(-status, _signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status)


if __name__ == "sitecustomize" and (found := command()):
    hand_over(*found)
