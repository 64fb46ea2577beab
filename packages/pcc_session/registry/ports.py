"""Ten ports for each checkout, so that two agents' servers do not meet."""

import errno
import socket
import time

from pcc_common.errors import PccError
from pcc_common.state.store import Store
from pcc_session.registry.tables import SCHEMA

BLOCK = 10
VARIABLE = "PCC_PORT"


def lease(db: Store, path: str, first: int) -> int:
    """Return the first port of the checkout's block. It keeps one that is busy with its server."""
    with db.require(SCHEMA).transaction():
        leases = dict(db.execute("SELECT path, port FROM port_leases"))
        port: int = leases.get(path) or _free_block(first, set(leases.values()))
        keep(db, path, port)
    return port


def keep(db: Store, path: str, port: int) -> None:
    lease = [path, port, time.time()]
    db.require(SCHEMA).execute("REPLACE INTO port_leases VALUES (?, ?, ?)", lease)


def release(db: Store, path: str) -> None:
    db.require(SCHEMA).execute("DELETE FROM port_leases WHERE path = ?", [path])


def _free_block(first: int, leased: set[int]) -> int:
    for start in range(first, 65536 - BLOCK, BLOCK):
        overlaps = not leased.isdisjoint(range(start - BLOCK + 1, start + BLOCK))
        if not overlaps and all(map(_is_free, range(start, start + BLOCK))):
            return start
    raise PccError(f"no {BLOCK} ports from {first} up are free. Lower the setting ports.first.")


def _is_free(port: int) -> bool:
    for family, host in ((socket.AF_INET, ""), (socket.AF_INET6, "::1")):
        try:
            with socket.socket(family) as probe:
                probe.bind((host, port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return False
    return True
