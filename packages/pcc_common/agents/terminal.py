"""An agent that the user starts: what its arguments mean, and how it gets pcc's hooks."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from pcc_common import places
from pcc_common.errors import UsageError

SERVER = "parallel-cc"
TOOL_SECONDS = 3900
"""Longer than any of pcc's tools takes."""
FOR_THE_SERVER = re.compile(
    "PCC_|PARALLEL|PSBX_|XDG_|SANDBOX_|E2B_|DOCKER_|DAYTONA_|CLOUDFLARE_|SSL_CERT_"
    "|PYTHONPATH|(?i:(https?|all|no)_proxy)"
)
"""The variables that pcc's MCP server needs."""
Groups = dict[str, list[dict[str, Any]]]
"""Hooks as the agents' settings list them: by event, the groups of a matcher and its commands."""

_OURS = ("--name", "--base", "--target", "--branch", "--pr")


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Grammar(NamedTuple):
    """What pcc must know of an agent's command line."""

    no_session: frozenset[str]
    """Subcommands and flags with which it starts no session here."""
    places_itself: frozenset[str]
    """With these it makes a worktree, or hands the session to a process that outlives it."""
    takes_one: frozenset[str]
    may_take_one: frozenset[str]
    takes_many: frozenset[str]


class Call(NamedTuple):
    arguments: list[str]
    """The agent's own: those that were for pcc are taken out."""
    placement: dict[str, Any]
    """The flags that were for pcc, by name."""
    options: dict[str, str | None]
    words: list[str]
    """What is neither a flag nor a flag's value."""
    is_session: bool
    places_itself: bool


class Reopening(NamedTuple):
    """The earlier conversation that a command line asks for. With neither, the person picks one."""

    conversation: str | None = None
    latest: bool = False


class Terminal(Protocol):
    TITLE: str
    TESTED: tuple[int, ...]
    """The oldest version with which all of this is known to work."""
    LIMITS: str
    """What pcc cannot do for it, for `doctor`."""
    OTHER_FOLDERS: tuple[str, ...]
    """Where its program may be, if not on PATH."""
    INSTRUCTIONS: tuple[str, ...]
    """The files and folders of a project in which it finds instructions and skills."""
    GRAMMAR: Grammar

    def reopening(self, call: Call) -> Reopening | None: ...

    def resuming(self, conversation: str | None, call: Call) -> list[str]:
        """Return CALL's arguments, changed to resume CONVERSATION, or else this folder's latest."""

    def headless(self, conversation: str | None) -> list[str]:
        """Return the arguments for one turn that may edit, under the user's own permission rules.

        The prompt is on stdin, and the output is what `headless.progress` reads.
        """

    def prompted(self, given: list[str], prompt: str) -> list[str]:
        """Return GIVEN with the arguments that open the conversation with PROMPT."""

    def titled(self, given: list[str], name: str) -> tuple[list[str], Mapping[str, str]]:
        """Return GIVEN, and variables, with which the title that it sets has NAME in it."""

    def arguments(self, given: list[str]) -> list[str]:
        """Return GIVEN with the arguments that bring pcc's hooks and MCP server for one launch."""

    def variables(self, directory: str) -> Mapping[str, str]:
        """Prepare what else a launch in DIRECTORY needs, and return its variables."""

    def tidy_up(self) -> None:
        """Undo `variables`, as far as that is needed, once the agent has exited."""

    def hooks(self, script: str) -> Groups:
        """Return its hooks. SCRIPT is the line of sh that becomes `pcc-hook`, less arguments."""

    def hooks_file(self, checkout: str | None) -> str:
        """Return the JSON file for the hooks of one checkout, or of the user."""

    def trust(self, path: str, hooks: Sequence[tuple[str, int, Mapping[str, Any]]]) -> "Tables":
        """Return the entries by which it trusts HOOKS: the event, index and group of each."""

    def mcp_server(self, checkout: str | None) -> "Tables":
        """Return the entry for pcc's MCP server, in the settings of one checkout or of the user."""


class Tables(NamedTuple):
    """Entries for a settings file, which is JSON or TOML, each by the keys that lead to it."""

    path: str
    entries: dict[tuple[str, ...], dict[str, Any]]


def parse(grammar: Grammar, arguments: Sequence[str]) -> Call:
    """Tell flags from their values, so that `--model mcp` is not taken for a subcommand."""
    rest, kept, plain = list(arguments), [], list[str]()
    options: dict[str, str | None] = {}
    placement: dict[str, Any] = {}
    while rest and rest[0] != "--" and grammar.no_session.isdisjoint(plain[:1]):
        word = rest.pop(0)
        flag, equals, value = word.partition("=")
        if word == "--here":
            placement["here"] = True
        elif flag in _OURS and not (flag in grammar.takes_one and plain):
            if not equals and not rest:
                raise UsageError(f"{flag} needs a value.")
            placement[flag[2:]] = value if equals else rest.pop(0)
        elif word.startswith("-"):
            if not word.startswith("--") and len(word) > 2:
                flag, equals, value = _short_flags(grammar, word, options)
            values = [] if equals else list(_values(grammar, flag, rest))
            options[flag] = value if equals else next(iter(values), None)
            kept += [word, *values]
        else:
            plain.append(word)
            kept.append(word)
    is_session = grammar.no_session.isdisjoint([*plain[:1], *options])
    places_itself = not grammar.places_itself.isdisjoint(options)
    return Call(kept + rest, placement, options, plain, is_session, places_itself)


def _short_flags(
    grammar: Grammar, word: str, options: dict[str, str | None]
) -> tuple[str, str, str]:
    """Note the switches in `-pc` or `-prID`, and return its last flag as `partition` would."""
    with_values = grammar.takes_one | grammar.may_take_one | grammar.takes_many
    while len(word) > 2 and word[:2] not in with_values:
        options[word[:2]] = None
        word = "-" + word[2:]
    return word[:2], "=" if word[2:] else "", word[2:].removeprefix("=")


def _values(grammar: Grammar, flag: str, rest: list[str]) -> Iterator[str]:
    """Take the values of FLAG from the start of REST."""
    is_optional = flag in grammar.may_take_one
    if rest and (
        flag in grammar.takes_one | grammar.takes_many or (is_optional and rest[0][:1] != "-")
    ):
        yield rest.pop(0)
    while rest and flag in grammar.takes_many and not rest[0].startswith("-"):
        yield rest.pop(0)


def with_last_word(given: list[str], prompt: str) -> list[str]:
    """Return GIVEN and then PROMPT, which cannot be taken for a flag, a value or a subcommand."""
    return [*given, *["--"] * ("--" not in given), prompt if " " in prompt else f"{prompt} "]


def shipped_script() -> str:
    """Return the line of sh that becomes this installation's own `pcc-hook`."""
    import shlex

    return f"exec {shlex.quote(places.shipped('hooks', 'pcc-hook'))}"


def server_command() -> dict[str, Any]:
    """Return the `command` and `args` that start pcc's MCP server, wherever it is installed."""
    with open(places.shipped("hooks", ".mcp.json"), "rb") as file:
        entry = json.load(file)["mcpServers"][SERVER]
    return {"command": entry["command"], "args": entry["args"]}


def groups(script: str, agent: str, table: Sequence[tuple[str, str, str, int]]) -> Groups:
    """Return hooks from TABLE, whose rows are an event, a matcher, a route and a timeout."""
    found: Groups = {}
    for event, matcher, route, timeout in table:
        hook = {"type": "command", "command": f"{script} {route} {agent}", "timeout": timeout}
        group = {"matcher": matcher} if matcher else {}
        found.setdefault(event, []).append({**group, "hooks": [hook]})
    return found
