"""Who may look, and who may act.

A browser sends a host's cookies to all its ports, so an agent's own development server gets ours.
The cookie therefore only reads. An action needs the token itself, which the page keeps in
localStorage, and that belongs to one port.
"""

import hmac
import os
import secrets
import time
from urllib.parse import urlsplit

from pcc_common import places
from pcc_common.system import files, locks, urls

_TICKET_SECONDS = 120


class Access:
    def __init__(self, configured_url: str) -> None:
        self.token = _stored_token()
        self.cookie = hmac.new(self.token.encode(), b"read", "sha256").hexdigest()
        # Boards of two stores, such as one through an SSH tunnel, share the host's cookies.
        self.cookie_name = f"pcc-board-{locks.file_name(self.cookie)[:8]}"
        self._hosts = {*urls.LOOPBACK_NAMES, urlsplit(configured_url).hostname}
        self._origin = "{}://{}".format(*urlsplit(configured_url))
        self._tickets: dict[str, float] = {}

    def new_ticket(self) -> str:
        """Issue a ticket that stands for the token once.

        A browser's command line is there for all to read.
        """
        ticket = secrets.token_urlsafe(24)
        self._tickets[ticket] = time.monotonic() + _TICKET_SECONDS
        return ticket

    def admits(self, given: str) -> bool:
        return self.may_act(given) or time.monotonic() < self._tickets.pop(given, 0)

    def may_act(self, token: str) -> bool:
        return _same(token, self.token)

    def may_read(self, cookie: str) -> bool:
        return _same(cookie, self.cookie)

    def is_our_host(self, host: str) -> bool:
        try:
            return bool(host) and urlsplit(f"//{host}").hostname in self._hosts
        except ValueError:
            return False

    def is_our_origin(self, origin: str, host: str) -> bool:
        return origin in (f"http://{host}", self._origin)


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _stored_token() -> str:
    path = os.path.join(places.folder("board"), "token")
    with locks.hold("board-token"):
        token = (files.read(path) or b"").decode(errors="replace").strip()
        if len(token) < 32 or not (token.isascii() and token.isalnum()):
            token = secrets.token_hex(20)
            files.replace(path, f"{token}\n".encode(), mode=0o600)
    return token
