"""What installing did to a user's file that the file cannot show, so that it can be undone.

A receipt holds no content of the file, which may have secrets in it.
"""

import json
import os
from contextlib import suppress
from typing import Any

from pcc_common import places
from pcc_common.system import files

Receipt = dict[str, Any]

_FILE = "receipts.json"


def _all() -> dict[str, Receipt]:
    try:
        found = json.loads(files.read(places.user_data(_FILE)) or b"{}")
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def _keep(receipts: dict[str, Receipt]) -> None:
    if receipts:
        files.replace(places.user_data(_FILE), json.dumps(receipts).encode(), mode=0o600)
    else:
        with suppress(FileNotFoundError):
            os.unlink(places.user_data(_FILE))


def of(path: str) -> Receipt:
    return _all().get(path, {})


def any_left() -> bool:
    return any(map(os.path.exists, _all()))


def write(
    path: str, content: bytes, receipt: Receipt, *, mode: int = 0o666, piece: str = ""
) -> None:
    """Replace the file, to add PIECE. An earlier receipt stands: it tells of the first state."""
    made, missing = [], os.path.realpath(path)
    while not os.path.exists(missing):
        made.append(missing)
        missing = os.path.dirname(missing)
    files.replace(path, content, mode=mode)
    receipts = _all()
    first = receipt | {"made": made} if made or path not in receipts else receipts[path]
    pieces = first.get("pieces", [])
    if piece not in pieces and "empty" in receipt:
        first["empty"] = receipt["empty"] | first.get("empty", {})
    _keep(receipts | {path: first | {"pieces": sorted({*pieces, piece})}})


def write_back(path: str, content: bytes, *, is_blank: bool, piece: str = "") -> None:
    """Replace the file, or remove it if we made it and nobody has put anything in it since."""
    made = of(path).get("made", [])
    if is_blank and os.path.realpath(path) in made:
        os.unlink(made[0])
        with suppress(OSError):
            for folder in made[1:]:
                os.rmdir(folder)
    else:
        files.replace(path, content)
    others = [other for other in of(path).get("pieces", []) if other != piece]
    if others and not is_blank:
        _keep(_all() | {path: of(path) | {"pieces": others}})
    else:
        forget(path)


def forget(path: str) -> None:
    _keep({other: receipt for other, receipt in _all().items() if other != path})
