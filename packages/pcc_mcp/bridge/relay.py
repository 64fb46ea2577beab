"""pcc-sync's --via command. It hands its one call to the bridge, which holds the connection.

It runs as a script, without even site-packages, because a sync starts it three times.
"""

import os
import shutil
import socket
import sys

SOCKET_VARIABLE = "PCC_BRIDGE_SOCKET"


def main() -> int:
    with socket.socket(socket.AF_UNIX) as bridge:
        bridge.connect(os.environ[SOCKET_VARIABLE])
        with bridge.makefile("wb") as request:
            request.write(os.fsencode(sys.argv[-1]) + b"\0")
            shutil.copyfileobj(sys.stdin.buffer, request)
        bridge.shutdown(socket.SHUT_WR)
        with bridge.makefile("rb") as reply:
            status, _, said = reply.readline().partition(b" ")
            shutil.copyfileobj(reply, sys.stdout.buffer)
    sys.stderr.buffer.write(said)
    return int(status or 1)


if __name__ == "__main__":
    sys.exit(main())
