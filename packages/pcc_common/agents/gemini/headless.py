"""Gemini CLI in a box, and its stream of JSON."""

import json
from collections.abc import Iterator, Mapping

from pcc_common.agents import headless
from pcc_common.agents.headless import Event, Launch, Report, Tokens, action, amount

PACKAGE = "@google/gemini-cli"
CREDENTIALS = {"GEMINI_API_KEY": "GEMINI_API_KEY"}
BASE_URL = "GOOGLE_GEMINI_BASE_URL"
HOST = "generativelanguage.googleapis.com"
# In a folder that it does not trust, it turns its permission prompts back on.
VARIABLES = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
INSTRUCTIONS = ".gemini/GEMINI.md"
FORGETS_ON_SIGTERM = True

_SIGNS = {
    headless.REFUSED: r"API.key (not valid|expired|invalid)|PERMISSION_DENIED|UNAUTHENTICATED",
    headless.RATE_LIMITED: r"\b429\b|quota|rate limit|RESOURCE_EXHAUSTED|has been exhausted",
    headless.OVERLOADED: r"status 5\d\d|5xx|overloaded|UNAVAILABLE|high demand",
}


def argv(launch: Launch) -> list[str]:
    return [
        *("gemini", "--output-format", "stream-json", "--approval-mode", "yolo"),
        *([f"--model={launch.model}"] if launch.model else []),
        *(["--resume", launch.conversation] if launch.conversation else []),
    ]


def home_files(launch: Launch) -> Mapping[str, str]:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    return {".gemini/settings.json": json.dumps(settings)}


def prices(model: str) -> Tokens:
    return Tokens(0.5, 0.05, 3) if "flash" in model else Tokens(2, 0.2, 12)


def read(event: Event, report: Report) -> Iterator[str]:
    kind = event["type"]
    if kind == "message" and event["role"] == "assistant":
        report.answered()
        # Speech comes in pieces, and a secret can only be masked once it is whole.
        report.summary += event["content"]
        *lines, report.unfinished = (report.unfinished + event["content"]).split("\n")
        yield from lines
        return
    if report.unfinished:
        yield report.unfinished
        report.unfinished = ""
    if kind == "init":
        report.begin(event["session_id"])
        report.model = str(event.get("model", ""))
    elif kind == "tool_use":
        report.answered()
        report.running.add(str(event.get("tool_id")))
        report.summary = ""
        yield action(event["tool_name"], event["parameters"])
    elif kind == "tool_result":
        report.finished(event.get("tool_id"))
    elif kind == "error":
        yield str(event["message"])
    elif kind == "result":
        stats = event.get("stats") or {}
        given, cached = amount(stats.get("input_tokens")), amount(stats.get("cached"))
        # Thinking is billed as output, and is counted only in the total.
        made = max(amount(stats.get("output_tokens")), amount(stats.get("total_tokens")) - given)
        report.tokens[f"run {len(report.tokens)}"] = Tokens(max(0, given - cached), cached, made)
        report.ended_well = event["status"] == "success"
        if not report.ended_well:
            report.error = str(event.get("error", {}).get("message", event["status"]))
            report.trouble = headless.trouble_in(report.error, _SIGNS)


def read_text(line: str, report: Report) -> None:
    """Note a retry, which it reports only on stderr."""
    if line.startswith("Attempt "):
        report.trouble = headless.trouble_in(line, _SIGNS)
