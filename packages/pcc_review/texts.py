"""Checking the text that people and agents give."""

from pcc_common import inputs
from pcc_common.errors import UsageError
from pcc_common.system import files


def checked(text: str, what: str, limit: int) -> str:
    text = "\n".join(files.lines(text)).strip("\n").rstrip()
    if len(text) > limit:
        raise _too_long(what, limit)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise UsageError(f"{what} is not valid UTF-8. Convert it.") from None
    return text


def given(text: str, what: str, limit: int) -> str:
    """Return TEXT, or for `-` what stdin holds."""
    found = inputs.text("-", inputs.room_for(limit)) if text == "-" else text
    if found is None:
        raise _too_long(what, limit)
    return checked(found, what, limit)


def _too_long(what: str, limit: int) -> UsageError:
    return UsageError(f"{what} is over {limit:,} characters. Shorten it.", code="too_large")


def headline(text: str, width: int = 120) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"
