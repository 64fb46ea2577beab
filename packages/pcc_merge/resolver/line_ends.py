"""A side that changed only the line ends conflicts on every line, and need not."""

from pcc_merge.resolver.hunks import Versions
from pcc_merge.resolver.spacing import changed


def unified(versions: Versions) -> Versions | None:
    """Give all three the line ends that one side converted the whole file to, if one did."""
    base, ours, theirs = map(_line_end, versions)
    if not (base and ours and theirs) or base == ours == theirs:
        return None
    end = changed(base, ours, theirs)
    return Versions(*(text.replace(b"\r\n", b"\n").replace(b"\n", end) for text in versions))


def _line_end(text: bytes) -> bytes | None:
    lines, windows = text.count(b"\n"), text.count(b"\r\n")
    if not lines or 0 < windows < lines or b"\r\r\n" in text:
        return None
    return b"\r\n" if windows else b"\n"
