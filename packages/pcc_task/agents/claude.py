"""Claude Code."""

from collections.abc import Iterator, Mapping

from pcc_task.agents import Event, Launch, Report, Tokens, action, amount

PACKAGE = "@anthropic-ai/claude-code"
CREDENTIALS = {
    name: name for name in ("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN")
}
BASE_URL = "ANTHROPIC_BASE_URL"
HOST = "api.anthropic.com"
VARIABLES = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}

_PRICES = {"haiku": Tokens(1, 0.1, 5), "sonnet": Tokens(3, 0.3, 15)}
_CACHE_WRITE = 1.25


def argv(launch: Launch) -> list[str]:
    return [
        *("claude", "-p", "--output-format", "stream-json", "--verbose"),
        "--dangerously-skip-permissions",
        *([f"--model={launch.model}"] if launch.model else []),
        *([f"--max-budget-usd={launch.budget:f}"] if launch.budget else []),
    ]


def home_files(launch: Launch) -> Mapping[str, str]:
    return {}


def prices(model: str) -> Tokens:
    return next((price for name, price in _PRICES.items() if name in model), Tokens(5, 0.5, 25))


def read(event: Event, report: Report) -> Iterator[str]:
    kind = event["type"]
    if kind == "assistant":
        yield from _message(event["message"], report)
    elif kind == "user" and isinstance(event["message"]["content"], list):
        for block in event["message"]["content"]:
            if block.get("is_error"):
                yield "  failed: " + str(block.get("content")).partition("\n")[0]
    elif kind == "system" and event.get("subtype") == "api_retry":
        yield f"The model gave no answer ({event.get('error')}); attempt {event.get('attempt')}."
    elif kind == "result":
        report.dollars = amount(event.get("total_cost_usd"))
        report.out_of_money = event.get("subtype") == "error_max_budget_usd"
        if event.get("is_error"):
            report.error = str(event.get("result") or event.get("errors") or event["subtype"])


def _message(message: Event, report: Report) -> Iterator[str]:
    usage = message.get("usage") or {}
    report.model = report.model or str(message.get("model", ""))
    report.tokens[str(message.get("id"))] = Tokens(
        amount(usage.get("input_tokens"))
        + amount(usage.get("cache_creation_input_tokens")) * _CACHE_WRITE,
        amount(usage.get("cache_read_input_tokens")),
        amount(usage.get("output_tokens")),
    )
    for block in message["content"]:
        if block["type"] == "text":
            report.summary = str(block["text"])
            yield report.summary
        elif block["type"] == "tool_use":
            yield action(block["name"], block["input"])
