"""sandbox_sync and sandbox_pull: the local tools, with pcc-sync's --via led through the bridge."""

import json
import os
import shlex
import sys
import tempfile
from contextlib import suppress
from typing import Any

import anyio
from anyio.abc import SocketStream
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp.client.oauth import AuthorizationRequiredError

from pcc_common.errors import PccError
from pcc_mcp import wire
from pcc_mcp.bridge import relay, shell
from pcc_mcp.bridge.connection import Connection
from pcc_mcp.calls import Call, Record
from pcc_mcp.children import Place
from pcc_mcp.tools import transfers

TOOLS = {entry.listing.name: entry for entry in (transfers.sandbox_sync, transfers.sandbox_pull)}


class SyncCall(Call):
    def __init__(self, connection: Connection, directory: str, box: str) -> None:
        super().__init__(Place(directory, os.environ))
        self.connection = connection
        self.box = box
        self.cause: Exception | None = None
        """Why a call of the relay failed. pcc-sync can only advise checking its --via."""

    async def box_id(self, name: str) -> str:
        """Return the id of the box NAME.

        Another service's ids look different, and its list may too.
        """
        listed = await shell.ask(self.connection, "sandbox_list", {})
        with suppress(ValueError, LookupError, TypeError):
            ids = {box["name"]: box["id"] for box in json.loads(listed)["boxes"]}
            self.box = name if name in ids.values() else str(ids[name])
        return self.box

    async def records(
        self, command: str, /, *operands: str, stdin: str = "", **flags: Any
    ) -> list[Record]:
        note = "Sync files" if command == "sync push" else "Pull files"
        self.shell = shell.Shell(self.connection, self.box, note)
        # pcc-sync keeps a ledger for each --via, so that names the box, and nothing that changes.
        via = [sys.executable, "-IS", relay.__file__, self.connection.endpoint.url, self.box]
        flags |= {"via": shlex.join(via), "exclude": f"/{wire.STAGING}/"}
        with tempfile.TemporaryDirectory(prefix="pcc-") as private:
            path = os.path.join(private, "via")
            self.place = Place(self.place.directory, {**os.environ, relay.SOCKET_VARIABLE: path})
            listener = await anyio.create_unix_listener(path)
            async with listener, anyio.create_task_group() as tasks:
                tasks.start_soon(listener.serve, self._serve)
                try:
                    return await super().records(command, *operands, stdin=stdin, **flags)
                except PccError as error:
                    failure = error
                finally:
                    tasks.cancel_scope.cancel()
                    await self.shell.tidy()
        if isinstance(self.cause, AuthorizationRequiredError):
            self.connection.drop(self.connection.session)
            await self.connection.require()
        raise shell.explain(self.cause or failure)

    async def _serve(self, stream: SocketStream) -> None:
        async with stream:
            try:
                await self._carry(stream)
            except (anyio.BrokenResourceError, anyio.IncompleteRead):
                pass  # pcc-sync has ended the relay, and will say why.
            except Exception as error:
                self.cause = error

    async def _carry(self, stream: SocketStream) -> None:
        request = BufferedByteReceiveStream(stream)
        command = await request.receive_until(b"\0", 1 << 16)
        with tempfile.TemporaryFile() as stdin:
            async for chunk in request:
                stdin.write(chunk)
            status, said = await self.shell.run(command, stdin)
        async with self.shell.output() as chunks:
            head = f"{status} {'; '.join(said.splitlines()[-3:])}\n"
            await stream.send(head.encode(errors="replace"))
            async for chunk in chunks:
                await stream.send(chunk)
