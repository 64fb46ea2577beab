"""Ending at once on a signal."""

import os
import signal
from collections.abc import Awaitable, Callable

import anyio

from pcc_mcp import children


async def on_signal(farewell: Callable[[], Awaitable[None]] | None = None) -> None:
    # Handling SIGINT here also keeps children from inheriting a parent's wish to ignore it.
    with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as received:
        number = await anext(received)
        children.interrupt_all()
        if farewell:
            with anyio.CancelScope(shield=True):
                await farewell()
        # The thread that reads stdin cannot be stopped, and the children need us no more.
        os._exit(128 + number)
