"""The files of a checkout in which a task left a secret. pcc puts none of them into git.

The worktree's git directory has a fingerprint of each secret, and never the secret. So a file is
known by what it holds, however it is edited or moved, and is free once the secret is taken out.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator

from pcc_common.errors import Refused
from pcc_common.system import files, log
from pcc_common.vcs.repos import Checkout

# Under info/, which a restore brings back with the files.
_LIST = "info/pcc-leaks.json"
_PIECE = 1 << 20

Fingerprint = tuple[int, int, int, str]
"""The first byte, the last, the length and a digest. The first three spare most of the hashing."""


def record(checkout: Checkout, secrets: Iterable[bytes]) -> None:
    known = {*_known(checkout), *((s[0], s[-1], len(s), _digest(s)) for s in secrets)}
    files.replace(f"{checkout.git_dir}/{_LIST}", json.dumps(sorted(known)).encode(), mode=0o600)


def among(checkout: Checkout, paths: Iterable[str]) -> set[str]:
    """Return those of PATHS that have a secret in their content or their name."""
    if not (known := _known(checkout)):
        return set()
    overlap = max(length for _, _, length, _ in known)
    return {
        path
        for path in paths
        if any(_holds(piece, one) for piece in _pieces(checkout, path, overlap) for one in known)
    }


def require_none(checkout: Checkout, paths: Iterable[str]) -> None:
    if found := among(checkout, paths):
        known = _known(checkout)
        names = (
            "a file's name" if any(_holds(os.fsencode(path), one) for one in known) else path
            for path in sorted(found)
        )
        raise Refused(
            f"its task left a secret in {log.listed(names)}. Take that out, then try again.",
            code="secret",
        )


def _known(checkout: Checkout) -> list[Fingerprint]:
    return list(map(tuple, json.loads(files.read(f"{checkout.git_dir}/{_LIST}") or "[]")))


def _pieces(checkout: Checkout, path: str, overlap: int) -> Iterator[bytes]:
    yield os.fsencode(path)
    full = os.path.join(checkout.path, path)
    if os.path.islink(full):
        yield os.fsencode(os.readlink(full))
    elif os.path.isfile(full):
        with open(full, "rb") as file:
            piece = b""
            while more := file.read(_PIECE):
                yield (piece := piece[-overlap:] + more)


def _holds(data: bytes, fingerprint: Fingerprint) -> bool:
    first, last, length, digest = fingerprint
    shape = re.compile(rb"\x%02x(?=.{%d}\x%02x)" % (first, length - 2, last), re.DOTALL)
    starts = (found.start() for found in shape.finditer(data))
    return any(_digest(data[start : start + length]) == digest for start in starts)


def _digest(data: bytes) -> str:
    import hashlib

    return hashlib.sha256(data).hexdigest()
