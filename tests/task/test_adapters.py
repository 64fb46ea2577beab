"""What the agents' own programs mean by their variables and their figures."""

import json
import os

from pcc_task import agents
from pcc_task.box import credentials
from pcc_task.state.spec import Access, Spec


def test_geminis_thinking_is_paid_for_as_output():
    stats = {"total_tokens": 1600, "input_tokens": 1000, "output_tokens": 100, "cached": 200}
    line, report = (
        json.dumps({"type": "result", "status": "success", "stats": stats}),
        agents.Report(),
    )
    agents.progress(agents.named("gemini"), line, report)

    assert [*report.tokens.values()] == [agents.Tokens(input=800, cached=200, output=600)]


def test_a_gateways_token_lets_claude_in_and_is_a_secret():
    os.environ["ANTHROPIC_AUTH_TOKEN"] = "dummy-token"
    grant = credentials.gather(Spec("", "claude", 60, ".", Access("Ann", "ann@example.com")))

    assert grant.variables["ANTHROPIC_AUTH_TOKEN"] in grant.secrets
