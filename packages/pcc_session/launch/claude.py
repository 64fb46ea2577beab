"""What is particular to Claude Code: where it is, and what its arguments mean."""

import itertools
import os
import sys
from typing import NamedTuple

from pcc_common import places
from pcc_common.errors import UsageError
from pcc_common.system import log
from pcc_session.launch import agent_process
from pcc_session.launch.agent_process import Command
from pcc_session.launch.placement import Request

NAME = "claude"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NO_SESSION = _words(
    "accept-program agents attach auth auto-mode config doctor gateway import install kill logs "
    "mcp migrate-installer plugin plugins purge respawn rm setup-token stop ultrareview update "
    "upgrade --version -v --help -h --cloud --environment"
)
# Claude Code makes a worktree itself, or hands the session to a process that outlives this one.
_PLACES_ITSELF = _words("-w --worktree --bg --background --desktop")
_TAKES_ONE = _words(
    "--agent --agents --append-system-prompt --append-system-prompt-file --autocompact "
    "--debug-file --effort --environment --fallback-model --input-format --json-schema "
    "--max-budget-usd --max-turns --model -n --output-format --permission-mode "
    "--permission-prompt-tool --permission-prompts --plugin-dir --plugin-url "
    "--remote-control-session-name-prefix --session-id --setting-sources --settings "
    "--system-prompt --system-prompt-file --system-prompt-snapshot"
)
_MAY_TAKE_ONE = _words(
    "--cloud -d --debug --from-pr --prompt-suggestions --remote-control -r --resume --teleport "
    "-w --worktree"
)
_TAKES_MANY = _words(
    "--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file "
    "--mcp-config --tools"
)
_OURS = _words("--name --base --target")


class Call(NamedTuple):
    arguments: list[str]
    """Claude Code's own: those that were for pcc are taken out."""
    request: Request
    options: dict[str, str | None]
    first_word: str | None

    @property
    def is_session(self) -> bool:
        return self.first_word not in _NO_SESSION and _NO_SESSION.isdisjoint(self.options)

    @property
    def places_itself(self) -> bool:
        return not _PLACES_ITSELF.isdisjoint(self.options)

    @property
    def reopens(self) -> bool:
        return not {"-c", "--continue", "-r", "--resume"}.isdisjoint(self.options)

    @property
    def continues(self) -> bool:
        return "-c" in self.options or "--continue" in self.options

    @property
    def conversation(self) -> str | None:
        return self.options.get("--resume") or self.options.get("-r")


def parse(arguments: list[str], request: Request) -> Call:
    """Tell flags from their values, so that `--model mcp` is not taken for a subcommand."""
    rest, kept = list(arguments), []
    options: dict[str, str | None] = {}
    first_word = None
    while rest and rest[0] != "--" and first_word not in _NO_SESSION:
        word = rest.pop(0)
        flag, equals, value = word.partition("=")
        if word == "--here":
            request = request._replace(here=True)
        elif flag in _OURS:
            if not equals and not rest:
                raise UsageError(f"{flag} needs a value.")
            request = request._replace(**{flag[2:]: value if equals else rest.pop(0)})  # type: ignore[arg-type]
        elif word.startswith("-"):
            if not word.startswith("--") and len(word) > 2:
                flag, equals, value = _short_flags(word, options)
            values = [] if equals else _take_values(flag, rest)
            options[flag] = value if equals else next(iter(values), None)
            kept += [word, *values]
        else:
            first_word = word if first_word is None else first_word
            kept.append(word)
    return Call(kept + rest, request, options, first_word)


def _short_flags(word: str, options: dict[str, str | None]) -> tuple[str, str, str]:
    """Note the switches in `-pc` or `-prID`, and return its last flag as `partition` would."""
    while len(word) > 2 and word[:2] not in _TAKES_ONE | _MAY_TAKE_ONE and word[1] in "pc":
        options[word[:2]] = None
        word = "-" + word[2:]
    return word[:2], "=" if word[2:] else "", word[2:]


def _take_values(flag: str, rest: list[str]) -> list[str]:
    values = [rest.pop(0)] if rest and flag in _TAKES_ONE | _TAKES_MANY else []
    while (
        rest
        and not rest[0].startswith("-")
        and (flag in _TAKES_MANY or (flag in _MAY_TAKE_ONE and not values))
    ):
        values.append(rest.pop(0))
    return values


def locate() -> str:
    """The real program, past any link or script named `claude` that leads back to pcc."""
    folders = [*os.get_exec_path(), os.path.expanduser("~/.claude/local")]
    for path in (os.path.abspath(os.path.join(folder, NAME)) for folder in folders):
        if os.path.isfile(path) and os.access(path, os.X_OK) and not _leads_back(path):
            return path
    log.say("Claude Code is not on PATH. Install it: `npm install -g @anthropic-ai/claude-code`.")
    sys.exit(agent_process.NOT_FOUND)


def _leads_back(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            start = file.read(4096)
    except OSError:
        return False
    if b"\0" in start or len(start) == 4096:
        return False
    code = [line for line in start.splitlines() if not line.lstrip().startswith(b"#")]
    return any(b"claude-parallel" in line or b"pcc-session claude" in line for line in code)


def command(path: str, arguments: list[str]) -> Command:
    """With the plugin. If hooks are installed as well, `pcc-hook` lets only one of them speak."""
    plugin = ("--plugin-dir", places.shipped("hooks"))
    # The line that Claude Code prints for resuming has it already.
    has_it = plugin in itertools.pairwise(arguments)
    return Command(path, [NAME, *(() if has_it else plugin), *arguments])
