"""Claude Code in a box, and its stream of JSON."""

import re
import time
from collections.abc import Iterator, Mapping

from pcc_common.agents import headless
from pcc_common.agents.headless import Event, Launch, Report, Tokens, Trouble, action, amount

PACKAGE = "@anthropic-ai/claude-code"
CREDENTIALS = {
    name: name for name in ("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN")
}
BASE_URL = "ANTHROPIC_BASE_URL"
HOST = "api.anthropic.com"
VARIABLES = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
INSTRUCTIONS = ".claude/CLAUDE.md"
TEMP_VARIABLE = "CLAUDE_CODE_TMPDIR"
SIGN_IN_ADVICE = "With a subscription, `claude setup-token` prints a CLAUDE_CODE_OAUTH_TOKEN."

_MODELS = (
    "ANTHROPIC_MODEL",
    *(f"ANTHROPIC_DEFAULT_{name}_MODEL" for name in ("OPUS", "SONNET", "HAIKU")),
)
_INPUT_PRICES = {
    "haiku-4": 1,
    "haiku": 0.1,
    "sonnet-4": 3,
    "sonnet": 2,
    "opus-(4|5$)": 5,
    "opus": 4,
    "fable-5$": 10,
    "fable": 8,
}
"""Dollars a million, by the first of these patterns that is in the model's name."""
_CACHE_READ, _CACHE_WRITE, _OUTPUT = 0.1, 1.25, 5
"""As multiples of the price of input."""
_TROUBLES = {
    "rate_limit": headless.RATE_LIMITED,
    "overloaded": headless.OVERLOADED,
    "server_error": headless.OVERLOADED,
    "authentication_failed": headless.REFUSED,
    "billing_error": headless.REFUSED,
}


def argv(launch: Launch) -> list[str]:
    return [
        *("claude", "-p", "--output-format", "stream-json", "--verbose"),
        # Only the end of a streamed message says how many tokens it took.
        *("--include-partial-messages", "--dangerously-skip-permissions"),
        *([f"--model={launch.model}"] if launch.model else []),
        *([f"--max-budget-usd={launch.budget:f}"] if launch.budget else []),
        *(["--resume", launch.conversation] if launch.conversation else []),
    ]


def clouds(environment: Mapping[str, str]) -> list[headless.Cloud]:
    aws_region = environment.get("AWS_REGION") or "us-east-1"
    aws_key = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    bedrock = headless.Cloud(
        "CLAUDE_CODE_USE_BEDROCK",
        (
            ("AWS_BEARER_TOKEN_BEDROCK",),
            (*aws_key, "AWS_SESSION_TOKEN"),
            aws_key,
            ("CLAUDE_CODE_SKIP_BEDROCK_AUTH",),
        ),
        (),
        ("AWS_REGION", *_MODELS),
        "ANTHROPIC_BEDROCK_BASE_URL",
        (f"bedrock-runtime.{aws_region}.amazonaws.com", f"bedrock.{aws_region}.amazonaws.com"),
    )
    region = environment.get("CLOUD_ML_REGION") or "us-east5"
    prefix = "" if region == "global" else f"{region}-"
    vertex = headless.Cloud(
        "CLAUDE_CODE_USE_VERTEX",
        (("GOOGLE_APPLICATION_CREDENTIALS",), ("CLAUDE_CODE_SKIP_VERTEX_AUTH",)),
        ("GOOGLE_APPLICATION_CREDENTIALS",),
        ("CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID", *_MODELS),
        "ANTHROPIC_VERTEX_BASE_URL",
        (f"{prefix}aiplatform.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com"),
    )
    return [bedrock, vertex]


def home_files(launch: Launch) -> Mapping[str, str]:
    return {}


def prices(model: str) -> Tokens:
    known = (price for name, price in _INPUT_PRICES.items() if re.search(name, model))
    price = next(known, _INPUT_PRICES["opus"])
    return Tokens(price, price * _CACHE_READ, price * _OUTPUT)


def read(event: Event, report: Report) -> Iterator[str]:
    kind, subtype = event["type"], event.get("subtype")
    if kind == "stream_event":
        _piece(event["event"], report)
    elif kind == "assistant":
        yield from _message(event, report)
    elif kind == "user" and isinstance(event["message"]["content"], list):
        for block in event["message"]["content"]:
            report.finished(block.get("tool_use_id"))
            if block.get("is_error"):
                yield "  failed: " + str(block.get("content")).partition("\n")[0]
    elif kind == "system" and subtype == "init":
        report.begin(event["session_id"])
    elif kind == "system" and subtype == "api_retry":
        text = f"The model gave no answer ({event.get('error')}); attempt {event.get('attempt')}."
        _note_trouble(event, report, text, time.time() + amount(event.get("retry_delay_ms")) / 1000)
        yield text
    elif kind == "rate_limit_event" and event["rate_limit_info"].get("status") == "rejected":
        until = amount(event["rate_limit_info"].get("resetsAt")) or None
        report.trouble = Trouble(headless.RATE_LIMITED, "The usage limit is reached.", until)
    elif kind == "result":
        report.dollars = amount(event.get("total_cost_usd"))
        report.out_of_money = subtype == "error_max_budget_usd"
        report.ended_well = not event.get("is_error")
        if not report.ended_well:
            errors = " ".join(map(str, event.get("errors") or ()))
            report.error = str(event.get("result") or errors or subtype)


def _note_trouble(event: Event, report: Report, text: str, until: float | None) -> None:
    if kind := _TROUBLES.get(event["error"]):
        report.trouble = Trouble(kind, text, until if kind == headless.RATE_LIMITED else None)


def _piece(piece: Event, report: Report) -> None:
    """Take in a piece of a message that is still arriving."""
    report.answered()
    if piece["type"] == "message_start":
        _count(piece["message"], report)
    elif piece["type"] == "message_delta" and report.tokens:
        latest = next(reversed(report.tokens))
        output = max(report.tokens[latest].output, amount(piece["usage"].get("output_tokens")))
        report.tokens[latest] = report.tokens[latest]._replace(output=output)


def _message(event: Event, report: Report) -> Iterator[str]:
    if not event.get("error"):
        report.answered()
        _count(event["message"], report)
    for block in event["message"]["content"]:
        if block["type"] == "text":
            report.summary = str(block["text"])
            yield report.summary
        elif block["type"] == "tool_use":
            report.running.add(str(block.get("id")))
            yield action(block["name"], block["input"])
    if event.get("error"):  # Claude Code wrote this message itself.
        _note_trouble(event, report, report.summary, report.trouble and report.trouble.until)


def _count(message: Event, report: Report) -> None:
    usage, key = message.get("usage") or {}, str(message.get("id"))
    used = Tokens(
        amount(usage.get("input_tokens"))
        + amount(usage.get("cache_creation_input_tokens")) * _CACHE_WRITE,
        amount(usage.get("cache_read_input_tokens")),
        amount(usage.get("output_tokens")),
    )
    if report.dollars is not None:  # It was resumed. Its next figure will include this one.
        report.carried, report.dollars = report.dollars, None
        report.tokens.clear()
    report.model = report.model or str(message.get("model", ""))
    report.tokens[key] = max(used, report.tokens.get(key, used))
