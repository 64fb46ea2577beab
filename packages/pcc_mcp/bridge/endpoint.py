"""Which server the bridge talks to, as whom, and how patiently."""

import os
import re
import secrets
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from pcc_common.config import Config
from pcc_common.errors import UsageError
from pcc_common.state import sessions
from pcc_common.system.urls import checked_url
from pcc_mcp import settings, wire

KEY_VARIABLE = "PCC_BRIDGE_KEY"
HOSTED_MCP, HOSTED_API = "https://mcp.parallelsandbox.com/mcp", "https://api.parallelsandbox.com"

_WAIT_FOR_A_PERSON = ("sandbox_review", "sandbox_takeover")


class Endpoint(NamedTuple):
    url: str
    api: str
    """Where the routes under /v1 are."""
    key: str | None
    agent: str
    tool_timeout: int | None
    """How many seconds the client lets a tool run, if the user has said."""
    timeout: float
    review_timeout: float
    silence: float

    @classmethod
    def read(cls, given: str | None, config: Config) -> "Endpoint":
        url, api, key = _server(given)
        if key and not re.fullmatch(r"[\x21-\x7e]+", key):
            raise UsageError("the key has a space or an odd character in it. Copy it again.")
        agent = _variable(sessions.AGENT_VARIABLE) or secrets.token_hex(12)
        if not wire.AGENT_ID.fullmatch(agent):
            raise UsageError(f"{sessions.AGENT_VARIABLE} is no agent's id. Unset it.")
        silence = (_number("PSBX_ADAPTER_SILENCE_MS") or 0) / 1000 or config.get(settings.SILENCE)
        tool_timeout = _number("PCC_TOOL_TIMEOUT_SEC") or _number("PSBX_TOOL_TIMEOUT_SEC")
        waits = config.get(settings.TIMEOUT), config.get(settings.REVIEW_TIMEOUT), silence
        if not all(waits):
            raise UsageError("a wait of the bridge is set to 0. See `pcc config list`.")
        return cls(url, api, key, agent, tool_timeout, *waits)

    @property
    def headers(self) -> dict[str, str]:
        declared = {wire.TOOL_TIMEOUT_HEADER: str(self.tool_timeout)} if self.tool_timeout else {}
        return {wire.AGENT_HEADER: self.agent, **declared}

    def about_agent(self, *words: str) -> str:
        """The URL of a route for this conversation."""
        path = "/".join(quote(word, safe="") for word in (self.agent, *words))
        return f"{self.api}/v1/agents/{path}"

    def wait_for(self, tool: str) -> float:
        return self.review_timeout if tool in _WAIT_FOR_A_PERSON else self.timeout


def _server(given: str | None) -> tuple[str, str, str | None]:
    names = ("MCP_URL", "API_URL", "API_KEY")
    their_url, api, their_key = (_variable(f"PARALLELSANDBOX_{name}") for name in names)
    if not (url := given or their_url or (their_key and HOSTED_MCP)):
        raise UsageError("no server is named. Give its URL, which `pcc-mcp serve --http` prints.")
    url = _with_path(checked_url(url, "the server's URL"))
    if their_url and _with_path(their_url) != url:  # They were set for another server.
        api = their_key = None
    beside = HOSTED_API if url == HOSTED_MCP else url.partition("?")[0].rstrip("/")
    api = checked_url(api, "PARALLELSANDBOX_API_URL") if api else beside.removesuffix("/mcp")
    return url, api.rstrip("/"), _variable(KEY_VARIABLE) or their_key


def _with_path(url: str) -> str:
    parts = urlsplit(url)
    return url if parts.path.strip("/") else parts._replace(path="/mcp").geturl()


def _variable(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None


def _number(name: str) -> int | None:
    if (value := _variable(name)) and not re.fullmatch("[0-9]{1,9}", value):
        raise UsageError(f"{name} must be a whole number, not {value[:40]!r}.")
    return int(value) if value else None
