"""What one account may use."""

import math
import time
from typing import NamedTuple

from pcc_common.config import Config
from pcc_common.errors import PccError
from pcc_mcp import settings


class OverLimit(PccError):
    code = "limit"


class Limits(NamedTuple):
    boxes: int
    transfer_bytes: int
    requests_per_minute: int
    providers: list[str]
    sessions: int = settings.MAX_SESSIONS.default

    @classmethod
    def read(cls, config: Config) -> "Limits":
        return cls(
            config.get(settings.MAX_BOXES),
            config.get(settings.MAX_TRANSFER) << 20,
            config.get(settings.RATE),
            config.get(settings.PROVIDERS),
            config.get(settings.MAX_SESSIONS),
        )

    def too_large(self, what: str) -> OverLimit:
        return OverLimit(
            f"{what} is over this server's limit of {self.transfer_bytes >> 20} MiB. "
            f"Move it in parts, or have {settings.MAX_TRANSFER.key} raised."
        )


class Rate:
    """A token bucket for each caller, which holds a minute's worth."""

    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute
        self.full_at: dict[str, float] = {}

    def wait(self, caller: str) -> int:
        """Count a request and return 0 if CALLER may make one now, else the seconds to wait."""
        now = time.monotonic()
        full_at = max(self.full_at.get(caller, now), now) + 60 / self.per_minute
        if (early := round(full_at - now - 60, 6)) > 0:
            return math.ceil(early)
        self.full_at[caller] = full_at
        return 0

    def prune(self) -> None:
        now = time.monotonic()
        self.full_at = {caller: at for caller, at in self.full_at.items() if at > now}
