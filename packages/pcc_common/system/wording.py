"""Writing counts and amounts the same way everywhere, and cleaning text for display."""

import re

_ESCAPES = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)|[ -/]*[0-~])"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Return "1 file" or "2,000 files"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def dollars(amount: float) -> str:
    """Return "$1,234.50", or "$0.0040" for an amount below a cent."""
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def without_escapes(text: str) -> str:
    """Remove a terminal's colour, cursor and link codes."""
    return re.sub(_ESCAPES, "", text)
