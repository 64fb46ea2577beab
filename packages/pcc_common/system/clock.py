"""Times are seconds since the epoch inside, and RFC 3339 in UTC in records."""

import re
import time
from typing import overload

from pcc_common.errors import UsageError

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
FOREVER = 36500 * 86400.0
"""People write 9999999d for "never", which no date can hold and no process can sleep for."""


@overload
def stamp(seconds: float) -> str: ...
@overload
def stamp(seconds: float | None) -> str | None: ...
def stamp(seconds: float | None) -> str | None:
    return None if seconds is None else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def parse_duration(text: str) -> float:
    """Parse `90`, `30m`, `2h`, `7d` or `1h30m` into seconds."""
    part = r"([0-9]{1,9}(?:\.[0-9]+)?)"
    text = text.strip().lower()
    if re.fullmatch(part, text):
        return float(text)
    if not re.fullmatch(f"(?:{part}[dhms] ?)+", text):
        raise UsageError(f"{text[:80]!r} is not a duration. Write 90 (seconds), 30m, 2h or 7d.")
    parts = re.findall(f"{part}([dhms])", text)
    return min(sum(float(n) * _UNITS[unit] for n, unit in parts), FOREVER)


def span(seconds: float) -> str:
    """Write a duration as people say it: `45s`, `12m`, `3h05m`, `2d`."""
    whole = max(0, int(seconds))
    if whole < 60:
        return f"{whole}s"
    if whole < 3600:
        return f"{whole // 60}m"
    if whole < 2 * 86400:
        return f"{whole // 3600}h{whole % 3600 // 60:02}m".removesuffix("00m")
    return f"{whole // 86400}d"
