"""Codex in the user's terminal. For one launch, `-c` flags bring the hooks and the server."""

import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pcc_common.agents import terminal
from pcc_common.agents.terminal import Call, Groups, Reopening, Tables, words

TITLE = "Codex"
TESTED = (0, 177)
LIMITS = "it is briefed at its first prompt, and an API error is seen only when sessions are listed"
OTHER_FOLDERS = ()
INSTRUCTIONS = ("AGENTS.md", "AGENTS.override.md", ".agents/skills", ".codex/skills")
GRAMMAR = terminal.Grammar(
    no_session=words(
        "a agents app app-server apply archive cloud completion debug delete doctor exec-server "
        "features help login logout mcp mcp-server migrate-nfs-db migrate-rollouts plugin queue "
        "remote-control review sandbox unarchive update --version -V --help -h --cloud --remote"
    ),
    # With --cd it works in a folder that may be no part of this checkout.
    places_itself=words("--worktree -C --cd"),
    takes_one=words(
        "--add-dir -a --ask-for-approval --base -C --cd --color -c --config --disable --enable "
        "--env --local-provider -m --model -o --output-last-message --output-schema -p --profile "
        "--remote --remote-auth-token-env -s --sandbox --thread-source"
    ),
    may_take_one=words(""),
    takes_many=words("-i --image"),
)

_HOOKS = (
    ("SessionStart", "", "start", 10),
    ("UserPromptSubmit", "", "session", 10),
    ("PreToolUse", "apply_patch", "edit", 10),
    ("PreToolUse", "Bash", "shell", 10),
    ("PermissionRequest", "", "session", 10),
    ("PostToolUse", "", "beat", 10),
    ("PostToolUse", "Bash", "ran", 10),
    ("PostToolUse", "apply_patch", "radar", 10),
    ("SubagentStop", "", "session", 10),
    ("Stop", "", "session", 10),
    ("Stop", "", "radar", 10),
    ("Interrupt", "", "session", 3),
    ("SessionEnd", "", "session", 3),
)
_FLAGS_FILE = "/<session-flags>/config.toml"
"""What Codex calls the settings that come from its command line."""
_SERVER_VARIABLES = words(
    "PARALLEL_CC_SESSION_ID PCC_COMMANDS PCC_HOME PCC_PORT XDG_CONFIG_HOME XDG_DATA_HOME "
    "XDG_STATE_HOME"
)
"""It gives a server only the variables that are named."""


def reopening(call: Call) -> Reopening | None:
    said = call.words[1:] if call.words[:1] in (["exec"], ["e"]) else call.words
    if said[:1] != ["resume"]:
        return None
    return Reopening(latest=True) if "--last" in call.options else Reopening(*said[1:2])  # type: ignore[arg-type]


def resuming(conversation: str | None, call: Call) -> list[str]:
    given, again = call.arguments, ["resume", conversation or "--last"]
    if call.words[:1] not in (["exec"], ["e"]):
        return [*again, *given]
    # `exec resume` lacks some of the flags of `exec`, so those stay in front of it.
    prompts = [word for word in (*call.words[1:2], "--", "-") if word in given]
    at = min(map(given.index, prompts), default=len(given))
    return [*given[:at], *again, *given[at:]]


def headless(conversation: str | None) -> list[str]:
    again = ["resume", conversation] if conversation else []
    return ["exec", "--json", "--sandbox", "workspace-write", *again, "-"]


prompted = terminal.with_last_word


def titled(given: list[str], name: str) -> tuple[list[str], Mapping[str, str]]:
    return given, {}  # Its title has the folder's name, which in a workspace is the session's.


def arguments(given: list[str]) -> list[str]:
    needed = _SERVER_VARIABLES.union(filter(terminal.FOR_THE_SERVER.match, os.environ))
    server = f"mcp_servers.{terminal.SERVER}={_inline(_server(needed))}"
    # The shared daemon would run its hooks and commands with the first launch's environment.
    alone = [] if "--no-daemon" in given else ["--no-daemon"]
    return [*alone, *hook_flags(), "-c", server, *given]


def hook_flags() -> list[str]:
    """Return the flags that add pcc's hooks for one launch, and trust those alone."""
    found = hooks(terminal.shipped_script())
    each = [(event, *numbered) for event in found for numbered in enumerate(found[event])]
    state = {keys[-1]: entry for keys, entry in trust(_FLAGS_FILE, each).entries.items()}
    settings = {**found, "state": state}
    return [word for key in settings for word in ("-c", f"hooks.{key}={_inline(settings[key])}")]


def variables(directory: str) -> Mapping[str, str]:
    return {}


def tidy_up() -> None:
    pass


def hooks(script: str) -> Groups:
    return terminal.groups(script, "codex", _HOOKS)


def hooks_file(checkout: str | None) -> str:
    return os.path.join(_folder(checkout), "hooks.json")


def trust(path: str, hooks: Sequence[tuple[str, int, Mapping[str, Any]]]) -> Tables:
    """Codex skips a hook unless the user's settings, or its flags, hold this hash of it."""
    entries: dict[tuple[str, ...], dict[str, Any]] = {}
    for event, index, group in hooks:
        name = re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
        commands = [{"async": False, **hook} for hook in group["hooks"]]
        identity = {**group, "event_name": name, "hooks": commands}
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        digest = hashlib.sha256(os.fsencode(text)).hexdigest()
        entries["hooks", "state", f"{path}:{name}:{index}:0"] = {"trusted_hash": f"sha256:{digest}"}
    return Tables(os.path.join(_folder(None), "config.toml"), entries)


def mcp_server(checkout: str | None) -> Tables:
    entries: dict[tuple[str, ...], dict[str, Any]] = {
        ("mcp_servers", terminal.SERVER): _server(_SERVER_VARIABLES)
    }
    return Tables(os.path.join(_folder(checkout), "config.toml"), entries)


def _server(needed: frozenset[str]) -> dict[str, Any]:
    limits = {"env_vars": sorted(needed), "tool_timeout_sec": terminal.TOOL_SECONDS}
    return terminal.server_command() | limits


def _folder(checkout: str | None) -> str:
    if checkout:
        return os.path.join(checkout, ".codex")
    chosen = os.environ.get("CODEX_HOME")
    return os.path.realpath(chosen) if chosen else os.path.expanduser("~/.codex")


def _inline(value: object) -> str:
    """Return VALUE as TOML on one line, which tomli-w cannot write."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{_inline(key)}={_inline(value[key])}" for key in value) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_inline, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
