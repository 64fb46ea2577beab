"""The settings of pcc-review."""

import re

from pcc_common.settings import Setting, duration


def address(value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"https?://[^\s/?#@]+[^\s?#]*", value):
        raise ValueError("must be an address such as http://127.0.0.1:4747")
    return value.rstrip("/")


BOARD_URL = Setting(
    "board.url",
    address,
    "http://127.0.0.1:4747",
    "The board's address in links to reviews.",
    needs_trust=True,
)
RETENTION = Setting(
    "review.retention", duration, 7 * 86400.0, "How long a report is kept once it has been read."
)
