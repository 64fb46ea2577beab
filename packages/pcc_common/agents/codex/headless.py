"""Codex in a box, and its stream of JSON."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

import tomli_w

from pcc_common.agents import headless
from pcc_common.agents.headless import Event, Launch, Report, Tokens, action, amount

PACKAGE = "@openai/codex"
CREDENTIALS = {"CODEX_API_KEY": "CODEX_API_KEY", "OPENAI_API_KEY": "CODEX_API_KEY"}
BASE_URL = "OPENAI_BASE_URL"
HOST = "api.openai.com"
VARIABLES: Mapping[str, str] = {}
INSTRUCTIONS = ".codex/AGENTS.md"

_SIGNS = {
    headless.REFUSED: r"status:? 40[123]\b|quota exceeded|refresh token",
    headless.RATE_LIMITED: r"status:? 429\b|usage limit|rate limit",
    headless.OVERLOADED: r"status:? 5\d\d\b|at capacity|high demand|overloaded",
}
_RESET = re.compile(r"try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)", re.I)
_NO_TOOL = ("agent_message", "reasoning", "todo_list")


def argv(launch: Launch) -> list[str]:
    return [
        *("codex", "exec", "--json", "--dangerously-bypass-approvals-and-sandbox"),
        *([f"--model={launch.model}"] if launch.model else []),
        *(["resume", launch.conversation] if launch.conversation else []),
        "-",
    ]


def home_files(launch: Launch) -> Mapping[str, str]:
    return {".codex/config.toml": tomli_w.dumps(settings(launch))}


def settings(launch: Launch) -> dict[str, object]:
    quiet = {"check_for_update_on_startup": False, "analytics": {"enabled": False}}
    if not launch.base_url:
        return quiet
    # Its own provider tries a WebSocket first, which few other servers speak.
    provider = {
        "name": "pcc",
        "base_url": launch.base_url,
        "env_key": "CODEX_API_KEY",
        "wire_api": "responses",
    }
    return {**quiet, "model_provider": "pcc", "model_providers": {"pcc": provider}}


def prices(model: str) -> Tokens:
    return Tokens(2.5, 0.25, 15)


def read(event: Event, report: Report) -> Iterator[str]:
    kind, item = event["type"], event.get("item") or {}
    if item and item["type"] != "error":
        report.answered()
        if kind == "item.completed":
            report.finished(item.get("id"))
        elif item["type"] not in _NO_TOOL:
            report.running.add(str(item.get("id")))
    if kind == "thread.started":
        report.begin(event["thread_id"])
    elif kind == "item.started" and item["type"] == "command_execution":
        yield action("Run", item)
    elif kind == "item.completed" and item["type"] == "file_change":
        yield from (action(change["kind"].title(), change) for change in item["changes"])
    elif kind == "item.completed" and item["type"] == "agent_message":
        report.summary = str(item["text"])
        yield report.summary
    elif kind == "turn.completed":
        usage = event["usage"]
        cached = amount(usage.get("cached_input_tokens"))
        fresh = max(0, amount(usage["input_tokens"]) - cached)
        # The counts include the conversation's earlier runs.
        report.tokens["all"] = Tokens(fresh, cached, amount(usage["output_tokens"]))
        report.ended_well, report.trouble = True, None
    elif kind == "turn.failed":
        report.error = str(event["error"]["message"])
        report.trouble = _trouble(report.error)
    elif kind == "error":
        report.trouble = _trouble(str(event["message"]))
        yield str(event["message"])


def _trouble(text: str) -> headless.Trouble | None:
    """Return the trouble in TEXT. A reset is given to the minute, in local time."""
    trouble = headless.trouble_in(text, _SIGNS)
    if not trouble or not (found := _RESET.search(text)):
        return trouble
    day = f"{found[1]} {found[2]}" if found[1] else f"{datetime.now():%b %d %Y}"
    reset = datetime.strptime(f"{day} {found[3]}", "%b %d %Y %I:%M %p") + timedelta(minutes=1)
    return trouble._replace(until=reset.timestamp())
