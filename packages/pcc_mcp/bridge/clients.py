"""Every HTTP client of the bridge."""

from typing import Any

import httpx2

from pcc_common.errors import UsageError


def make(**options: Any) -> httpx2.AsyncClient:
    try:
        # Only loopback is spoken to in the clear, and HTTP_PROXY would carry its keys elsewhere.
        return httpx2.AsyncClient(mounts={"http://": None}, **options)
    except (ImportError, ValueError, httpx2.InvalidURL):
        raise UsageError(
            "cannot use the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY. "
            "Give an http:// or https:// one, or unset it for the bridge."
        ) from None
