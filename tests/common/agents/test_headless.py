"""How the agents' output shows trouble and cost. The lines are the real programs', shortened."""

import json
import time

import pytest

from pcc_common import agents
from pcc_common.agents import headless
from pcc_common.agents.headless import OVERLOADED, RATE_LIMITED, REFUSED
from support.model import Failure
from support.real_agents import Claude, Codex


def read(name, *lines):
    report = headless.Report()
    for line in lines:
        headless.progress(
            agents.named(name), line if isinstance(line, str) else json.dumps(line), report
        )
    return report


def retry(error):
    return {"type": "system", "subtype": "api_retry", "retry_delay_ms": 30000, "error": error}


def failed(message):
    return {"type": "turn.failed", "error": {"message": message}}


def result(message):
    return {"type": "result", "status": "error", "error": {"message": f"[API Error: {message}]"}}


@pytest.mark.parametrize(
    ("name", "line", "kind", "wait"),
    [
        ("claude", retry("rate_limit"), RATE_LIMITED, 30),
        ("claude", retry("overloaded"), OVERLOADED, None),
        ("claude", retry("authentication_failed"), REFUSED, None),
        ("codex", failed("exceeded retry limit, last status: 429 Too Many"), RATE_LIMITED, None),
        ("codex", failed("Selected model is at capacity."), OVERLOADED, None),
        ("codex", failed("unexpected status 401 Unauthorized: Incorrect API key"), REFUSED, None),
        ("codex", failed("Quota exceeded. Check your plan and billing details."), REFUSED, None),
        ("gemini", result("You exceeded your quota. Please retry in 3000s."), RATE_LIMITED, 3000),
        ("gemini", "Attempt 1 failed with status 503. Retrying with backoff...", OVERLOADED, None),
        ("gemini", result("API key not valid. Please pass a valid API key."), REFUSED, None),
    ],
)
def test_trouble_is_told_apart(name, line, kind, wait):
    trouble = read(name, line).trouble
    assert trouble.kind == kind
    assert trouble.until == (wait and pytest.approx(time.time() + wait, abs=20))


def test_codexs_stated_reset_is_read_and_its_failure_is_in_its_transcript(repo, scratch):
    reset = int(time.time()) + 3 * 86400
    with Codex(scratch, Failure(429, {"type": "usage_limit_reached", "resets_at": reset})) as codex:
        done = codex.run("codex", *agents.in_terminal("codex").headless(None), stdin="Go", status=1)
    trouble = read("codex", *done.stdout.splitlines()).trouble
    assert trouble.kind == RATE_LIMITED and 0 <= trouble.until - reset <= 60
    (transcript,) = scratch.glob("home/.codex/sessions/**/*.jsonl")
    assert "usage limit" in agents.hooks_of("codex").failure(str(transcript))


@pytest.mark.parametrize("model", ["fable", "opus", "sonnet", "haiku"])
def test_claudes_running_cost_agrees_with_its_own_figure(model, scratch):
    argv = agents.named("claude").argv(headless.Launch(model))
    with Claude(scratch) as claude:
        done = claude.run(*(word for word in argv if "dangerously" not in word), stdin="Go")
    *lines, last = done.stdout.splitlines()
    report = read("claude", *lines)
    cost = report.cost(agents.named("claude").prices(report.model))
    assert cost == pytest.approx(json.loads(last)["total_cost_usd"])


def test_a_running_cost_counts_a_messages_whole_output_and_earlier_runs():
    message = {"id": "m", "usage": {"output_tokens": 1}, "content": []}
    report = read(
        "claude",
        {"type": "result", "total_cost_usd": 2},
        {"type": "stream_event", "event": {"type": "message_start", "message": message}},
        {
            "type": "stream_event",
            "event": {"type": "message_delta", "usage": {"output_tokens": 1e6}},
        },
        {"type": "assistant", "message": message},
    )
    assert report.cost(headless.Tokens(4, 0.4, 20)) == 22
