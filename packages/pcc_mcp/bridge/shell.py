"""A remote shell with stdin and stdout, made of an upload, sandbox_exec and sandbox_get."""

import json
import secrets
import tarfile
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from io import BytesIO
from typing import IO, Any
from urllib.parse import quote, urlsplit

import anyio
import httpx2
from mcp import MCPError, types
from mcp.client.oauth import OAuthError

from pcc_common import errors
from pcc_common.errors import PccError
from pcc_common.system.urls import checked_url, is_loopback
from pcc_mcp.bridge.connection import Connection, cause_of
from pcc_mcp.bridge.forwarding import forward
from pcc_mcp.wire import STAGING

_CHUNK = 1 << 18
_TIDY_SECONDS = 10


class Shell:
    def __init__(self, connection: Connection, box: str, note: str) -> None:
        self.connection = connection
        self.box = box
        self.note = note
        self.folder = f"{STAGING}/{secrets.token_hex(6)}"
        self.is_staged = False

    async def run(self, command: bytes, stdin: IO[bytes]) -> tuple[int, str]:
        """Run COMMAND in the box, and return its status and stderr.

        `output` then has its stdout.
        """
        with tempfile.TemporaryFile() as archive:
            script = b"exec <%s/in >%s/out\n%s\n" % (*[self.folder.encode()] * 2, command)
            members = {"run": BytesIO(script), "in": stdin, ".gitignore": BytesIO(b"*\n")}
            await anyio.to_thread.run_sync(_pack, archive, members)
            await self._upload(archive)
        ran = await self._execute(f"sh {self.folder}/run")
        return int(ran["exitCode"]), ran.get("stderr") or ""

    @asynccontextmanager
    async def output(self) -> AsyncIterator[AsyncIterator[bytes]]:
        link = (await self._ask("sandbox_get", path=f"{self.folder}/out"))["url"]
        url = checked_url(link, "the server's download link")
        if _is_here(url) and not _is_here(self.connection.endpoint.url):
            raise PccError("the server's download link leads to this machine. Check its --url.")
        # The link is its own credential, and may lead to a store that must not see ours.
        async with self.connection.http.stream("GET", url, auth=None) as response:
            await _require_success(response, "download")
            yield response.aiter_bytes()

    async def tidy(self) -> None:
        if self.is_staged:
            with anyio.move_on_after(_TIDY_SECONDS, shield=True), suppress(PccError, MCPError):
                await self._execute(f"rm -rf {self.folder}; rmdir {STAGING} 2>/dev/null; true")

    async def _upload(self, archive: IO[bytes]) -> None:
        size = archive.tell()
        response = await self.connection.http.post(
            f"{self.connection.endpoint.api}/v1/boxes/{quote(self.box, safe='')}/sync",
            params={"dest": self.folder},
            content=_Body(archive),
            headers={"Content-Type": "application/gzip", "Content-Length": str(size)},
            # The server says nothing while it unpacks.
            timeout=self.connection.endpoint.silence + size / 1e6,
        )
        await _require_success(response, "upload")
        self.is_staged = True

    async def _execute(self, command: str) -> dict[str, Any]:
        return await self._ask("sandbox_exec", cmd=command, note=self.note, timeoutSec=3600)

    async def _ask(self, tool: str, **arguments: object) -> dict[str, Any]:
        said = await ask(self.connection, tool, {"id": self.box, **arguments})
        with suppress(ValueError):
            if isinstance(answer := json.loads(said), dict):
                return answer
        raise PccError(f"the server's {tool} gave something other than JSON.")


async def ask(connection: Connection, tool: str, arguments: dict[str, Any]) -> str:
    result = await forward(connection, tool, arguments)
    said = next((it.text for it in result.content if isinstance(it, types.TextContent)), "")
    if result.is_error:
        raise PccError(said)
    return said


class _Body:
    """A request's body that, unlike a generator, can be sent again after a token is refreshed."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file

    async def __aiter__(self) -> AsyncIterator[bytes]:
        self.file.seek(0)
        while chunk := self.file.read(_CHUNK):
            yield chunk


def _is_here(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname)


def _pack(archive: IO[bytes], members: dict[str, IO[bytes]]) -> None:
    # pcc-sync has compressed what is large.
    with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as packed:
        for name, file in members.items():
            member = tarfile.TarInfo(name)
            member.size = file.seek(0, 2)
            file.seek(0)
            packed.addfile(member, file)


async def _require_success(response: httpx2.Response, what: str) -> None:
    if response.is_success:
        return
    await response.aread()
    try:
        said = str(response.json()["error"])[:500].rstrip(".")
    except (ValueError, LookupError, TypeError):
        said = f"HTTP {response.status_code}"
    raise PccError(f"the {what} failed: {said}.")


def explain(error: Exception) -> PccError:
    if isinstance(error, httpx2.HTTPError | OAuthError | MCPError):
        return PccError(f"{cause_of(error)}. Run it again to go on from there.")
    return errors.explain(error)
