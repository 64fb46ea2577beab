"""Google's Gemini CLI."""

import json
from collections.abc import Iterator, Mapping

from pcc_task.agents import Event, Launch, Report, Tokens, action, amount

PACKAGE = "@google/gemini-cli"
CREDENTIALS = {"GEMINI_API_KEY": "GEMINI_API_KEY"}
BASE_URL = "GOOGLE_GEMINI_BASE_URL"
HOST = "generativelanguage.googleapis.com"
# In a folder that it does not trust, it turns its permission prompts back on.
VARIABLES = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}


def argv(launch: Launch) -> list[str]:
    return [
        *("gemini", "--output-format", "stream-json", "--approval-mode", "yolo"),
        *([f"--model={launch.model}"] if launch.model else []),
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
        # Speech comes in pieces, and a secret can only be masked once it is whole.
        report.summary += event["content"]
        *lines, report.unfinished = (report.unfinished + event["content"]).split("\n")
        yield from lines
        return
    if report.unfinished:
        yield report.unfinished
        report.unfinished = ""
    if kind == "init":
        report.model = str(event.get("model", ""))
    elif kind == "tool_use":
        report.summary = ""
        yield action(event["tool_name"], event["parameters"])
    elif kind == "error":
        yield str(event["message"])
    elif kind == "result":
        stats = event.get("stats") or {}
        given, cached = amount(stats.get("input_tokens")), amount(stats.get("cached"))
        # Thinking is billed as output, and is counted only in the total.
        made = max(amount(stats.get("output_tokens")), amount(stats.get("total_tokens")) - given)
        report.tokens["all"] = Tokens(max(0, given - cached), cached, made)
        if event["status"] != "success":
            report.error = str(event.get("error", {}).get("message", event["status"]))
