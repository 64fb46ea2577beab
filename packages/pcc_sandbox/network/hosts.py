"""The entries of a network allow-list."""

import re
from collections.abc import Iterable

from pcc_common.errors import UsageError
from pcc_common.system import log, urls


def parse(text: str) -> str:
    """Return HOST[:PORT], given that or a URL."""
    scheme, _, rest = text.strip().lower().rpartition("://")
    authority = re.split("[/?#]", rest)[0].rpartition("@")[2]
    found = re.fullmatch(r"((?:\*\.)?[a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::([0-9]{1,5}))?", authority)
    if not found or not 0 < int(found[2] or 1) < 65536:
        raise UsageError(
            f"{authority!r} is not a host. Write example.com, *.example.com or HOST:PORT."
        )
    port = found[2] or {"http": "80", "https": "443"}.get(scheme)
    if not port and urls.is_loopback(found[1]):
        raise UsageError(f"{found[1]} is this machine. Allow one port of it, as {found[1]}:8080.")
    return f"{found[1]}:{port}" if port else found[1]


def listable(entries: Iterable[str]) -> list[str]:
    """Return the entries that srt accepts.

    With any other, such as a registry at `nexus`, it would not start.
    """
    taken = []
    for entry in entries:
        if re.fullmatch(r"(localhost|\[.*\]|(\*\.)?[\w-]+(\.[\w-]+)+)(:\d+)?", entry):
            taken.append(entry)
        else:
            log.say(f"the box cannot reach {entry}: srt allows only an address or a full name.")
    return taken
