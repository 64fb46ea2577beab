"""Every HTTP client of the bridge."""

import ssl
from functools import cache
from typing import Any

import httpx2

from pcc_common.errors import UsageError


def make(**options: Any) -> httpx2.AsyncClient:
    try:
        # Only loopback is spoken to in the clear, and HTTP_PROXY would carry its keys elsewhere.
        return httpx2.AsyncClient(mounts={"http://": None}, verify=_trust(), **options)
    except (ImportError, ValueError, httpx2.InvalidURL):
        raise UsageError(
            "cannot use the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY. "
            "Give an http:// or https:// one, or unset it for the bridge."
        ) from None


@cache
def _trust() -> ssl.SSLContext:
    """Load the trusted certificates, once.

    That takes 30 ms, and the SDK makes a client for each step of a sign-in.
    """
    try:
        return httpx2.create_ssl_context()
    except OSError:
        raise UsageError("SSL_CERT_FILE names no file of certificates. Mend or unset it.") from None
