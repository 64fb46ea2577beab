"""OpenAI's Codex CLI."""

import json
from collections.abc import Iterator, Mapping

from pcc_task.agents import Event, Launch, Report, Tokens, action, amount

PACKAGE = "@openai/codex"
CREDENTIALS = {"CODEX_API_KEY": "CODEX_API_KEY", "OPENAI_API_KEY": "CODEX_API_KEY"}
BASE_URL = "OPENAI_BASE_URL"
HOST = "api.openai.com"
VARIABLES: Mapping[str, str] = {}


def argv(launch: Launch) -> list[str]:
    return [
        *("codex", "exec", "--json", "--dangerously-bypass-approvals-and-sandbox"),
        *([f"--model={launch.model}"] if launch.model else []),
        "-",
    ]


def home_files(launch: Launch) -> Mapping[str, str]:
    settings = ["check_for_update_on_startup = false", "analytics.enabled = false"]
    if launch.base_url:
        # Its own provider tries a WebSocket first, which few other servers speak.
        settings += [
            'model_provider = "pcc"',
            "[model_providers.pcc]",
            'name = "pcc"',
            f"base_url = {json.dumps(launch.base_url)}",
            'env_key = "CODEX_API_KEY"',
            'wire_api = "responses"',
        ]
    return {".codex/config.toml": "\n".join(settings) + "\n"}


def prices(model: str) -> Tokens:
    return Tokens(2.5, 0.25, 15)


def read(event: Event, report: Report) -> Iterator[str]:
    kind, item = event["type"], event.get("item") or {}
    if kind == "item.started" and item["type"] == "command_execution":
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
        report.tokens["all"] = Tokens(fresh, cached, amount(usage["output_tokens"]))
    elif kind == "turn.failed":
        report.error = str(event["error"]["message"])
    elif kind == "error":
        yield str(event["message"])
