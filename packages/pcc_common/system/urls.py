"""Which addresses a key may be sent to."""

import ipaddress
from urllib.parse import urlsplit

from pcc_common.errors import UsageError

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
"""The usual spellings, for a server that checks the Host header."""


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address((host or "").strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def checked_url(url: str, source: str) -> str:
    """Return URL if a key may be sent to it, and raise otherwise."""
    try:
        parts = urlsplit(url)
        is_whole = parts.hostname and parts.port != 0 and parts.scheme in ("http", "https")
    except ValueError:
        is_whole = False
    if not is_whole or "@" in parts.netloc or parts.fragment or " " in url or not url.isprintable():
        raise UsageError(f"{source} is not an address. Write it like https://boxes.example.com.")
    if parts.scheme == "http" and not is_loopback(parts.hostname):
        raise UsageError(f"{source} would carry keys in the clear. Use https://, or a tunnel.")
    return url
