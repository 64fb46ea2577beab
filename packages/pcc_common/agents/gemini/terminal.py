"""Gemini CLI in the user's terminal. For one launch, an extension brings the hooks and server."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from pcc_common.agents import terminal
from pcc_common.agents.gemini import linked_home
from pcc_common.agents.terminal import Call, Groups, Reopening, Tables, words
from pcc_common.system import files
from pcc_common.vcs import repos

TITLE = "Gemini CLI"
TESTED = (0, 72)
LIMITS = (
    "it is warned of an advisory claim after the edit, and an API error "
    "is seen only when sessions are listed"
)
OTHER_FOLDERS = ()
INSTRUCTIONS = ("GEMINI.md", ".gemini/skills", ".gemini/commands", ".gemini/agents")
GRAMMAR = terminal.Grammar(
    no_session=words(
        "extension extensions gemma hook hooks mcp models skill skills --version -v --help -h -l "
        "--list-extensions --list-models --list-sessions --delete-session"
    ),
    places_itself=words("-w --worktree"),
    takes_one=words(
        "--approval-mode --delete-session -m --model -o --output-format -p --prompt -i "
        "--prompt-interactive --session-file --session-id"
    ),
    may_take_one=words("-r --resume -w --worktree"),
    takes_many=words(
        "--admin-policy --allowed-mcp-server-names --allowed-tools -e --extensions "
        "--include-directories --policy"
    ),
)

_EDITS, _SHELL = "^(write_file|replace)$", "^run_shell_command$"
_HOOKS = (  # Its timeouts are in milliseconds.
    ("SessionStart", "", "start", 900_000),
    ("BeforeAgent", "", "session", 10_000),
    ("BeforeTool", _EDITS, "edit", 10_000),
    ("BeforeTool", _SHELL, "shell", 10_000),
    ("Notification", "", "session", 10_000),
    ("AfterTool", "", "beat", 10_000),
    ("AfterTool", _SHELL, "ran", 10_000),
    ("AfterTool", _EDITS, "radar", 10_000),
    ("AfterAgent", "", "session", 10_000),
    ("AfterAgent", "", "radar", 10_000),
    ("SessionEnd", "", "session", 10_000),
)
_TRUST = "GEMINI_CLI_TRUST_WORKSPACE"


def reopening(call: Call) -> Reopening | None:
    if {"-r", "--resume"}.isdisjoint(call.options):
        return None
    wanted = call.options.get("--resume") or call.options.get("-r") or "latest"
    return Reopening(latest=True) if wanted == "latest" else Reopening(wanted)


def resuming(conversation: str | None, call: Call) -> list[str]:
    # `--resume latest` fails in a folder that has had no conversation.
    return [f"--resume={conversation}", *call.arguments] if conversation else call.arguments


def headless(conversation: str | None) -> list[str]:
    return [
        *("--output-format", "stream-json", "--approval-mode", "auto_edit"),
        *(["--resume", conversation] if conversation else []),
    ]


def prompted(given: list[str], prompt: str) -> list[str]:
    return [f"--prompt-interactive={prompt}", *given]


def titled(given: list[str], name: str) -> tuple[list[str], Mapping[str, str]]:
    return given, {"CLI_TITLE": os.environ.get("CLI_TITLE") or name}


def arguments(given: list[str]) -> list[str]:
    chooses = not {"-e", "--extensions"}.isdisjoint(terminal.parse(GRAMMAR, given).options)
    return [f"--extensions={linked_home.EXTENSION}", *given] if chooses else given


def variables(directory: str) -> Mapping[str, str]:
    found = {}
    # It would ask again in each worktree, and exit if it is headless.
    checkout = repos.find(directory)
    is_undecided = checkout and _TRUST not in os.environ and _is_trusted(directory) is None
    if checkout and is_undecided and _is_trusted(checkout.repo.root):
        found[_TRUST] = "true"
    installed = files.read(hooks_file(None)) or b""
    if b"/hooks/pcc-hook" not in installed or f'"{terminal.SERVER}"'.encode() not in installed:
        manifest = {
            "name": linked_home.EXTENSION,
            "version": "1",
            "mcpServers": {terminal.SERVER: _server()},
        }
        extension = {
            "gemini-extension.json": manifest,
            "hooks/hooks.json": {"hooks": hooks(terminal.shipped_script())},
        }
        found[linked_home.VARIABLE] = linked_home.prepare(extension)
    return found


def tidy_up() -> None:
    linked_home.hand_back()


def hooks(script: str) -> Groups:
    return terminal.groups(script, "gemini", _HOOKS)


def hooks_file(checkout: str | None) -> str:
    return os.path.join(checkout or linked_home.users(), ".gemini", "settings.json")


def trust(path: str, hooks: Sequence[tuple[str, int, Mapping[str, Any]]]) -> Tables:
    return Tables(path, {})


def mcp_server(checkout: str | None) -> Tables:
    return Tables(hooks_file(checkout), {("mcpServers", terminal.SERVER): _server()})


def _server() -> dict[str, Any]:
    return terminal.server_command() | {"timeout": terminal.TOOL_SECONDS * 1000}


def _is_trusted(directory: str) -> bool | None:
    """Return what the user has told Gemini CLI of DIRECTORY. The longest rule counts."""
    default = os.path.join(linked_home.users(), ".gemini", "trustedFolders.json")
    content = files.read(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or default)
    with suppress(ValueError, AttributeError):  # It reports a broken file itself.
        rules = json.loads(content or b"{}").items()
        for path, level in sorted(rules, key=lambda rule: -len(rule[0])):
            top = os.path.dirname(path) if level == "TRUST_PARENT" else path
            if files.is_within(directory, os.path.realpath(top)):
                return level in ("TRUST_FOLDER", "TRUST_PARENT")
    return None
