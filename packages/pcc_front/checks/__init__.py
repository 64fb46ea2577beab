"""What `pcc doctor` looks at, one module a subject."""

from collections.abc import Callable
from typing import NamedTuple

OK, OFF, WARNING, BROKEN = "ok", "off", "warning", "broken"
FIX = "Run `pcc doctor --fix`."


class Check(NamedTuple):
    name: str
    state: str
    """`off` is for something optional that is not set up."""
    detail: str
    remedy: str | None = None
    fix: Callable[[], str] | None = None
    """Repairs it, and says what it did."""
