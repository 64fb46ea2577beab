"""What a supervisor keeps running for one server: it beats for the agent, and watches its reviews.

Each line of stdin gets a fresh record. A line that is a review's id first marks that as delivered.
Unasked, a record is printed when something has changed.
"""

import sys
from contextlib import suppress
from typing import Annotated

import anyio
import httpx2
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from pydantic import BaseModel, Field, ValidationError

from pcc_common import output
from pcc_common.errors import PccError, UsageError
from pcc_common.output import Record
from pcc_mcp import server, shutdown
from pcc_mcp.bridge import clients
from pcc_mcp.bridge.connection import cause_of
from pcc_mcp.bridge.endpoint import KEY_VARIABLE, Endpoint
from pcc_mcp.bridge.heartbeat import Heartbeat
from pcc_mcp.bridge.tokens import Bearer, KeyRefused, TokenFile

_PATIENCE = 15
_FAILURES = (httpx2.HTTPError, OAuthError, OSError, PccError)


class _Review(BaseModel):
    id: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]  # It will stand in a prompt.
    state: str
    box: str | None
    reads: int
    submitted_at: str | None
    expires_at: str


class _Reviews(BaseModel):
    reviews: list[_Review]


class Lookout:
    def __init__(self, endpoint: Endpoint, pause: float) -> None:
        self.endpoint = endpoint
        self.pause = pause
        auth = Bearer(endpoint, TokenFile(endpoint.url))
        self.http = clients.make(auth=auth, headers=endpoint.headers, timeout=_PATIENCE)
        self.last: Record = {}
        self.answered = 0
        self.looking = anyio.Lock()

    def run(self) -> None:
        server.silence_libraries()
        anyio.run(self._run)

    async def _run(self) -> None:
        heartbeat = Heartbeat(self.endpoint, self.http)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(shutdown.on_signal, heartbeat.leave)
            heartbeat.begin(tasks)
            tasks.start_soon(self._watch)
            async for line in anyio.wrap_file(sys.stdin):
                if review_id := line.strip():
                    with suppress(*_FAILURES):
                        url = self.endpoint.about_agent("reviews", review_id, "delivered")
                        await self.http.post(url)
                await self._look(is_asked=True)
            await heartbeat.leave()
            tasks.cancel_scope.cancel()

    async def _watch(self) -> None:
        while True:
            await anyio.sleep(self.pause)
            is_open = any(it["state"] == "open" for it in self.last.get("reviews") or ())
            if is_open or self.last.get("error"):
                await self._look(is_asked=False)

    async def _look(self, is_asked: bool) -> None:
        async with self.looking:
            self.answered += is_asked
            blank = {"reviews": None, "error": None, "needs_person": False}
            record: Record = {"type": "lookout", "answered": self.answered, **blank}
            try:
                record["reviews"] = await self._reviews()
            except _FAILURES as error:
                record["error"] = self._explain(error)
                lasting = AuthorizationRequiredError | KeyRefused | UsageError
                record["needs_person"] = isinstance(error, lasting)
            if record != self.last:
                self.last = record
                with suppress(BrokenPipeError):  # Our stdin has ended too, and we will leave.
                    output.write(output.as_json(record))

    async def _reviews(self) -> list[Record]:
        response = await self.http.get(self.endpoint.about_agent("reviews"))
        if response.status_code == 404:
            raise UsageError("it lists no agent's reviews. When you have answered, send a prompt.")
        if not response.is_success:
            raise PccError(f"it answered HTTP {response.status_code}.")
        try:
            return [it.model_dump() for it in _Reviews.model_validate_json(response.text).reviews]
        except ValidationError:
            raise PccError("it answered with something other than reviews.") from None

    def _explain(self, error: Exception) -> str:
        if isinstance(error, AuthorizationRequiredError):
            return (
                f"not signed in. Run `pcc-mcp bridge {self.endpoint.url}` once, "
                f"or start the supervisor again with {KEY_VARIABLE}."
            )
        return f"{cause_of(error)}."
