"""Checking the text that people and agents give."""

import sys

from pcc_common import files
from pcc_common.errors import UsageError


def checked(text: str, what: str, limit: int) -> str:
    if len(text) > limit:
        raise UsageError(f"{what} is over {limit:,} characters. Shorten it.", code="too_large")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise UsageError(f"{what} is not valid UTF-8. Convert it.") from None
    return text.replace("\r\n", "\n").strip("\n").rstrip()


def given(text: str, what: str, limit: int) -> str:
    """TEXT, or for `-` what stdin holds."""
    if text == "-":
        most = 4 * limit + 4
        data = sys.stdin.buffer.read(most + 1)
        # What was cut short may not decode, and is over the limit in any encoding.
        text = data.decode("latin-1") if len(data) > most else files.decode(data, "stdin")
    return checked(text, what, limit)


def headline(text: str, width: int = 120) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"
