"""Claude Code in the user's terminal. hooks/ is a plugin for it, with the hooks and the server."""

import itertools
import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from pcc_common import places
from pcc_common.agents import terminal
from pcc_common.agents.terminal import Call, Groups, Reopening, Tables, words

TITLE = "Claude Code"
TESTED = (2, 1)
LIMITS = ""
OTHER_FOLDERS = ("~/.claude/local",)
INSTRUCTIONS = (
    *("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/CLAUDE.local.md"),
    *(f".claude/{kind}" for kind in ("skills", "commands", "agents", "rules", "output-styles")),
)
GRAMMAR = terminal.Grammar(
    no_session=words(
        "accept-program agents attach auth auto-mode config doctor gateway import install kill "
        "logs mcp migrate-installer plugin plugins purge respawn rm setup-token stop ultrareview "
        "update upgrade --version -v --help -h --cloud --environment"
    ),
    places_itself=words("-w --worktree --bg --background --desktop"),
    takes_one=words(
        "--agent --agents --append-system-prompt --append-system-prompt-file --autocompact "
        "--debug-file --effort --environment --fallback-model --input-format --json-schema "
        "--max-budget-usd --max-turns --model -n --output-format --permission-mode "
        "--permission-prompt-tool --permission-prompts --plugin-dir --plugin-url "
        "--remote-control-session-name-prefix --session-id --setting-sources --settings "
        "--system-prompt --system-prompt-file --system-prompt-snapshot"
    ),
    may_take_one=words(
        "--cloud -d --debug --from-pr --prompt-suggestions --remote-control -r --resume --teleport "
        "-w --worktree"
    ),
    takes_many=words(
        "--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools "
        "--file --mcp-config --tools"
    ),
)

_IN_PLUGIN = '"${CLAUDE_PLUGIN_ROOT}/pcc-hook"'


def reopening(call: Call) -> Reopening | None:
    if not {"-c", "--continue"}.isdisjoint(call.options):
        return Reopening(latest=True)
    if not {"-r", "--resume"}.isdisjoint(call.options):
        return Reopening(call.options.get("--resume") or call.options.get("-r"))
    return None


def resuming(conversation: str | None, call: Call) -> list[str]:
    return [*(["--resume", conversation] if conversation else ["--continue"]), *call.arguments]


def headless(conversation: str | None) -> list[str]:
    return [
        *("-p", "--output-format", "stream-json", "--verbose", "--permission-mode", "acceptEdits"),
        *(["--resume", conversation] if conversation else []),
    ]


prompted = terminal.with_last_word


def titled(given: list[str], name: str) -> tuple[list[str], Mapping[str, str]]:
    call = terminal.parse(GRAMMAR, given)
    # A conversation that is resumed keeps its name, which may be the user's.
    is_named = reopening(call) or not {"-n", "-p", "--print"}.isdisjoint(call.options)
    return given if is_named else ["-n", name, *given], {}


def arguments(given: list[str]) -> list[str]:
    plugin = ("--plugin-dir", places.shipped("hooks"))
    # The line that Claude Code prints for resuming has it already.
    return given if plugin in itertools.pairwise(given) else [*plugin, *given]


def variables(directory: str) -> Mapping[str, str]:
    return {}


def tidy_up() -> None:
    pass


def hooks(script: str) -> Groups:
    with open(places.shipped("hooks", "hooks", "hooks.json"), "rb") as file:
        found: Groups = json.load(file)["hooks"]
    for group in itertools.chain.from_iterable(found.values()):
        for hook in group["hooks"]:
            hook["command"] = hook["command"].replace(_IN_PLUGIN, script)
    return found


def hooks_file(checkout: str | None) -> str:
    users = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    return os.path.abspath(f"{f'{checkout}/.claude' if checkout else users}/settings.json")


def trust(path: str, hooks: Sequence[tuple[str, int, Mapping[str, Any]]]) -> Tables:
    return Tables(path, {})


def mcp_server(checkout: str | None) -> Tables:
    """Return the plugin's entry: it leaves that out when an installed one has the same command."""
    folder = checkout or os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~")
    path = os.path.abspath(f"{folder}/{'.mcp.json' if checkout else '.claude.json'}")
    entry = {"type": "stdio", **terminal.server_command()}
    return Tables(path, {("mcpServers", terminal.SERVER): entry})
