"""Where the server listens, and what its callers call it."""

import os
import socket
from typing import NamedTuple
from urllib.parse import urlsplit

from pcc_common.errors import PccError, UsageError
from pcc_common.system import files, log, urls
from pcc_common.system.urls import checked_url, is_loopback

PORT = 4748
LOOPBACK_NAMES = [f"[{name}]" if ":" in name else name for name in urls.LOOPBACK_NAMES]

_SEEN_BY_NATIVE_BOXES = ("/etc", "/usr", "/nix/store")


class Address(NamedTuple):
    host: str = "127.0.0.1"
    port: int = PORT
    url: str | None = None
    certificate: str | None = None
    private_key: str | None = None
    behind_proxy: bool = False

    def listen(self) -> tuple[socket.socket, str]:
        """Open the listening socket, and return it with the origin that callers use."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            listener = socket.create_server((self.host, self.port), family=family, backlog=1024)
        except OSError as error:
            cause = (error.strerror or str(error)).partition(" (")[0].lower()
            where = f"{self.host}, port {self.port}"
            raise PccError(f"cannot listen on {where}: {cause}. See --host and --port.") from None
        # Connections inherit it. asyncio sets it only on sockets that it has made itself.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self.url:
            scheme, host, *_ = urlsplit(self.url.lower())
            return (
                listener,
                f"{scheme}://{host.removesuffix(':443' if scheme == 'https' else ':80')}",
            )
        host = f"[{self.host}]" if ":" in self.host else self.host
        scheme = "https" if self.certificate else "http"
        return listener, f"{scheme}://{host}:{listener.getsockname()[1]}"

    def check(self) -> None:
        if self.private_key and not self.certificate:
            raise UsageError("--tls-key goes with --tls-cert. Give both.")
        # Root's boxes run as nobody, and anyone else's as that user.
        if (secret := self.private_key or self.certificate) and os.geteuid():
            real = os.path.realpath(secret)
            if any(files.is_within(real, top) for top in _SEEN_BY_NATIVE_BOXES):
                log.say(f"any account can read {real} from a native box. Move it to your home.")
        if not (is_loopback(self.host) or self.certificate or self.behind_proxy):
            raise UsageError(
                f"on {self.host}, keys would cross the network in the clear. "
                "Give --tls-cert and --tls-key, or --behind-proxy if a proxy in front does TLS."
            )
        if self.url:
            if urlsplit(checked_url(self.url, "--url")).path.rstrip("/") not in ("", "/mcp"):
                raise UsageError("the server cannot live under a path. Give --url a host alone.")
        elif (
            self.behind_proxy
            or self.host in ("", "0.0.0.0", "::")
            or not (self.certificate or self.host in urls.LOOPBACK_NAMES)
        ):
            raise UsageError("links need the address that callers use. Give it with --url.")
