"""Usage: resuming.py AGENT [FLAG…] [--bridge]

A real agent asks for a review, exits, and is resumed with the report. This is a program of its own
so that the agent and its scripted model can share a network that has only loopback.
"""

import json
import os
import re
import shutil
import sys
from contextlib import nullcontext
from pathlib import Path

from review.samples import PICTURE
from support import remote, warm, world
from support.model import Model, tool
from support.other_models import CodexModel, GeminiModel


class CodexInCode(CodexModel):
    """Codex's own choice of model reaches MCP tools through a script."""

    def is_answer(self, item):
        return super().is_answer(item) or item.get("type") == "custom_tool_call"

    def events(self, step):
        for event in super().events(step):
            item = event.get("item", {})
            if item.get("name", "").startswith("mcp__"):
                script = (
                    f"const r = await tools.{item['name']}({item.pop('arguments')});"
                    "for (const c of r.content) c.type == 'image' ? image(c) : text(c.text);"
                )
                item.update(type="custom_tool_call", name="exec", input=script)
            yield event


class CodexByCalls(CodexModel):
    """Other models call them as functions in a namespace."""

    def events(self, step):
        for event in super().events(step):
            item = event.get("item", {})
            if item.get("name", "").startswith("mcp__"):
                item["namespace"], _, item["name"] = item["name"].rpartition("__")
            yield event


os.environ.update(warm.variables())
agent, *flags = sys.argv[1:]
is_bridged = "--bridge" in flags
PREFIX = {
    "claude": ("mcp__plugin_pcc_parallel-cc__", "mcp__boxes__"),
    "codex": ("mcp__parallel_cc__", "mcp__boxes__"),
    "gemini": ("mcp_parallel-cc_", "mcp_boxes_"),
}[agent][is_bridged]
KIND = {"claude": Model, "codex": CodexByCalls if flags else CodexInCode, "gemini": GeminiModel}[
    agent
]
outside = Path(".git/forbidden").absolute()


def shell(command):
    return tool("Bash", command=command) if agent == "claude" else KIND.shell(command)


def read_report(_request):
    return tool(PREFIX + "sandbox_report", reportId=review_id)


def pcc(*argv, **options):
    return world.records(*argv, env=model.environment() | bridging, **options)[0]


ask = tool(PREFIX + "sandbox_review", what="Try the page", waitSec=0)
escape = shell(f"python3 -c \"open('{outside}', 'w')\"")
edit = {
    "claude": tool("Write", file_path=os.path.abspath("page.txt"), content="fixed\n"),
    "codex": shell("echo fixed >page.txt"),
    "gemini": tool("write_file", file_path=os.path.abspath("page.txt"), content="fixed\n"),
}[agent]
allowed = shell("git add page.txt")
script = (ask, "Asked.", read_report, escape, edit, allowed, "Fixed.")
with KIND(*script) as model, remote.Server() if is_bridged else nullcontext() as server:
    bridging = {"PCC_BRIDGE_KEY": remote.add_key("ada"), "PCC_BRIDGE_POLL": "0.5"} if server else {}
    flags += [*([server.url] if server else []), "--allow", "git add"]
    start = ("start", "--agent", agent, "--cli", world.needs_npm(agent), "--name", "web", *flags)
    try:
        first = pcc("pcc-task", *start, "--prompt", "Build the page", "--wait")
        assert (first["state"], first["summary"]) == ("idle", "Asked."), first
        assert first["open_reviews"], model.heard[-1500:]
        (review_id,) = first["open_reviews"]
        offered = json.dumps(model.requests[0])
        assert "land_workspace" not in offered
        assert not (server and re.search("parallel.cc_+sandbox_", offered))

        Path("../shot.png").write_bytes(PICTURE)
        answer = ("--text", "The button is mauve", "--attach", "../shot.png")
        report = pcc("pcc-review", "submit", review_id, *answer)
        assert report["session"] == (None if server else "web")
        world.eventually(lambda: "The button is mauve" in model.heard, 120)
        second = pcc("pcc-task", "status", "web", "--wait")
        assert (second["summary"], second["pending_reports"]) == ("Fixed.", []), second
        assert second["conversation_id"] == first["conversation_id"]
        assert second["session_id"] == first["session_id"]
        assert "Build the page" in model.heard
        assert "The button is mauve" in model.heard
        assert "iVBORw0KGgo" in model.heard, model.heard[-3000:]
        assert pcc("pcc-review", "show", review_id)["state"] == "read"
        assert not outside.exists()
        assert world.git(".", "status", "--short") == "A  page.txt", model.heard[-2000:]
        assert len(world.records("pcc-session", "list", "--all")) == 1
        assert not list(Path(os.environ["HOME"]).glob(f".{agent}*"))
        if KIND is CodexByCalls:  # No model is asked below, so once for each agent is enough.
            sys.exit()

        pcc("pcc-task", "stop", "web")
        shutil.rmtree(Path(first["directory"], "home"))
        asked = len(model.requests)
        lost = pcc("pcc-task", "send", "web", "--prompt", "Go on", "--wait", status=1)
        assert lost["state"] == "failed", lost
        assert f"cannot resume the conversation {first['conversation_id']}" in lost["error"]
        assert (len(model.requests), lost["conversation_id"]) == (asked, first["conversation_id"])
    finally:
        world.run("pcc-task", "stop", "web", status=None)
