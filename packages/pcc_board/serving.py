"""Taking a port, saying where the board is, and running the server."""

import errno
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from pcc_board.access import Access
from pcc_common import places
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.settings.shared import BOARD_URL
from pcc_common.state import sessions
from pcc_common.system import files, locks, log

_LOOPBACK = "127.0.0.1"


def serve(caller: Caller, port: int | None, *, open_browser: bool) -> Iterator[Record]:
    # A board that was started from an agent's shell still acts for the person.
    for variable in (sessions.ID_VARIABLE, sessions.AGENT_VARIABLE):
        os.environ.pop(variable, None)
    caller.db.check_in_place()  # A store that cannot be used is told of before any address.
    configured = caller.config.get(BOARD_URL)
    usual = _port_of(configured)
    access = Access(configured)
    with _listen(port, usual) as listener:
        port = listener.getsockname()[1]
        address = configured if port == usual else f"http://{_LOOPBACK}:{port}"
        with _published(address):
            yield {"type": "listening", "url": f"{address}/?token={access.token}"}
            if open_browser:
                _open(f"{address}/?token={access.new_ticket()}")
            _run(caller, access, listener)


def for_person(record: Record) -> str:
    return f"The board is at {record['url']}\nPress Ctrl-C to stop it."


def _port_of(url: str) -> int:
    try:
        return urlsplit(url).port or _port_of(BOARD_URL.default)
    except ValueError:
        raise PccError(f"board.url has no valid port: {url}. Set it again.") from None


def _listen(port: int | None, usual: int) -> socket.socket:
    wanted = usual if port is None else port
    try:
        listener = socket.create_server((_LOOPBACK, wanted))
    except OSError as error:
        if port is not None or error.errno != errno.EADDRINUSE:
            raise PccError(
                f"cannot listen on port {wanted}: {os.strerror(error.errno or 0)}. "
                "Give another --port, or 0 for a free one."
            ) from None
        log.say(f"port {usual} is taken, perhaps by another board, so this one has a free port.")
        return _listen(0, usual)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _published(address: str) -> Iterator[None]:
    """Publish this board's address for links while the block runs.

    Links lead to the oldest running board, and when that one ends the next takes over.
    """
    path = os.path.join(places.folder("board"), "url")
    ours, settled, ended = f"{address}\n".encode(), threading.Event(), threading.Event()

    def hold(timeout: float | None) -> None:
        with locks.hold("board-url", timeout=timeout):
            if not ended.is_set():
                files.replace(path, ours, mode=0o600)
            settled.set()
            ended.wait()

    def take_turn() -> None:
        try:
            with suppress(locks.Busy):
                hold(0)
                return
        finally:
            settled.set()
        hold(None)

    # uvicorn raises a signal again once it has stopped, and SIGTERM would skip the tidying.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, lambda *_: sys.exit(0))
    threading.Thread(target=take_turn, daemon=True).start()
    try:
        settled.wait()
        yield
    finally:
        if files.read(path) == ours:
            os.unlink(path)
        ended.set()


def _open(url: str) -> None:
    import webbrowser

    # With no display, the browser that Python finds would take over this terminal.
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    if sys.platform == "darwin" or any(map(os.environ.get, screens)):
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


def _run(caller: Caller, access: Access, listener: socket.socket) -> None:
    import uvicorn

    from pcc_board import routes
    from pcc_board.feed import Feed

    feed = Feed(caller, is_closing=lambda: server.should_exit)
    server: uvicorn.Server = uvicorn.Server(
        uvicorn.Config(
            routes.application(feed, access),
            log_level="debug" if log.debugging() else "critical",
            access_log=False,  # A request's address may hold the token.
            proxy_headers=False,
            server_header=False,
            ws="none",
        )
    )
    server.run([listener])
