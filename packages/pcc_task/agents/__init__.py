"""One module an agent: how to start it, what it needs, and how to read what it prints."""

import importlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, cast

COMMAND, NONE = "command", "none"
Event = Mapping[str, Any]
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")


class Launch(NamedTuple):
    model: str | None = None
    budget: float | None = None
    base_url: str | None = None
    command: str | None = None


class Tokens(NamedTuple):
    """Counts, or dollars for a million. `input` leaves out what was `cached`."""

    input: float
    cached: float
    output: float


@dataclass
class Report:
    """What an agent has said of itself so far."""

    model: str = ""
    tokens: dict[str, Tokens] = field(default_factory=dict)
    """By message, because one may be reported twice."""
    dollars: float | None = None
    summary: str = ""
    error: str | None = None
    out_of_money: bool = False
    unfinished: str = ""
    """A line of speech that is arriving in pieces."""

    def cost(self, prices: Tokens) -> float:
        """The agent's own figure if it gave one, else its tokens at PRICES."""
        if self.dollars is not None:
            return self.dollars
        pairs = (pair for used in self.tokens.values() for pair in zip(used, prices, strict=True))
        return sum(count * price for count, price in pairs) / 1e6


class Agent(Protocol):
    PACKAGE: str | None
    """On npm."""
    CREDENTIALS: Mapping[str, str]
    """The first of these variables that is set goes in, under the name that it maps to."""
    BASE_URL: str | None
    """The variable that points it at another server than HOST."""
    HOST: str | None
    VARIABLES: Mapping[str, str]

    def argv(self, launch: Launch) -> list[str]:
        """With no permission prompts, and the prompt on stdin. It must only ever run in a box."""

    def home_files(self, launch: Launch) -> Mapping[str, str]:
        """Settings for the box's home folder, by path."""

    def prices(self, model: str) -> Tokens: ...

    def read(self, event: Event, report: Report) -> Iterator[str]:
        """Take one JSON line into REPORT, and say what a person would want to see of it."""


def named(name: str) -> Agent:
    return cast(Agent, importlib.import_module(f"{__name__}.{COMMAND if name == NONE else name}"))


def progress(agent: Agent, line: str, report: Report) -> list[str]:
    """The readable lines for one LINE of output. It comes from a box, so it may hold anything."""
    try:
        event = json.loads(line) if line.startswith("{") else None
        if event and _SURROGATE.search(line):
            # JavaScript can cut a text between the halves of an emoji. The store takes no half.
            event = json.loads(json.dumps(event, ensure_ascii=False).encode(errors="replace"))
        said = list(agent.read(event, report)) if event else [line]
        return [plain(part) for text in said for part in text.split("\n")]
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError):
        return [plain(line)]


def amount(value: object) -> float:
    """A count or a cost from an event. What cannot be one raises, so it cannot lower a total."""
    if value is None:
        return 0
    if not isinstance(value, int | float) or not 0 <= value < 1e12:
        raise ValueError(value)
    return value


def action(tool: str, arguments: Event) -> str:
    """A tool call on one line. It is never cut short here: that could halve a secret."""
    keys = ("command", "file_path", "path", "pattern", "url", "query", "description")
    subject = next((str(arguments[key]) for key in keys if arguments.get(key)), "")
    first, more, _ = subject.strip().partition("\n")
    return f"→ {tool} {first}{' …' if more else ''}".rstrip()


def plain(text: str) -> str:
    """As a terminal would have shown it: a progress bar is its last state."""
    return _ESCAPES.sub("", text).rstrip("\r").rpartition("\r")[2]
