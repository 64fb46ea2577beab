"""An agent that works unattended: how to start it, what it needs, and how to read its output."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from pcc_common.system import wording

Event = Mapping[str, Any]
RATE_LIMITED, OVERLOADED, REFUSED = "rate_limited", "overloaded", "refused"
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_WAIT = re.compile(r"(?:try again|retry|retrying|reset) (?:in|after) ((?:[\d.]+ ?[a-z]+ ?)+)", re.I)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


class Launch(NamedTuple):
    model: str | None = None
    budget: float | None = None
    base_url: str | None = None
    command: str | None = None
    conversation: str | None = None
    """The conversation to resume."""


class Tokens(NamedTuple):
    """Counts, or dollars for a million. `input` leaves out what was `cached`."""

    input: float
    cached: float
    output: float


class Cloud(NamedTuple):
    """A cloud through which an agent reaches its model, in place of its maker's API."""

    switch: str
    """The variable that turns it on."""
    credentials: tuple[tuple[str, ...], ...]
    """The first of these sets of variables that is complete goes in."""
    key_files: tuple[str, ...]
    """Those of them that name a file."""
    settings: tuple[str, ...]
    """Variables that go in if they are set, and are not secret."""
    base_url: str
    hosts: tuple[str, ...]


class Trouble(NamedTuple):
    """Why the model's API gives no answer. REFUSED is a bad key or no credit: waiting is no use."""

    kind: str
    text: str
    until: float | None = None
    """When the API said that it would answer again, in seconds since the epoch."""


@dataclass
class Report:
    """What an agent has said of itself so far, over all the runs of one conversation."""

    model: str = ""
    tokens: dict[str, Tokens] = field(default_factory=dict)
    """By message, because one may be reported twice."""
    dollars: float | None = None
    summary: str = ""
    error: str | None = None
    out_of_money: bool = False
    unfinished: str = ""
    """A line of speech that is arriving in pieces."""
    carried: float = 0
    """The agent's own figure for its earlier runs, which `tokens` no longer counts."""
    conversation: str | None = None
    running: set[str] = field(default_factory=set)
    """The ids of the tool calls that are under way."""
    steps: int = 0
    """Grows with all that the model or a tool does. Retries and warnings do not count."""
    trouble: Trouble | None = None
    """Set while the agent retries, and cleared when the model next answers."""
    has_spoken: bool = False
    ended_well: bool = False

    def begin(self, conversation: object) -> None:
        """Note the start of a run, and forget how the one before it ended."""
        self.conversation = str(conversation)
        self.running.clear()
        self.error = self.trouble = None
        self.ended_well = False

    def answered(self) -> None:
        """Note something that came from the model."""
        self.steps += 1
        self.has_spoken, self.trouble = True, None

    def finished(self, call: object) -> None:
        """Note the end of a tool call."""
        self.steps += 1
        self.running.discard(str(call))

    def cost(self, prices: Tokens) -> float:
        """Return the agent's own figure if it gave one, else its tokens at PRICES."""
        if self.dollars is not None:
            return self.dollars
        pairs = (pair for used in self.tokens.values() for pair in zip(used, prices, strict=True))
        return self.carried + sum(count * price for count, price in pairs) / 1e6


class Agent(Protocol):
    PACKAGE: str | None
    """On npm."""
    CREDENTIALS: Mapping[str, str]
    """The first of these variables that is set goes in, under the name that it maps to."""
    BASE_URL: str | None
    """The variable that points it at another server than HOST."""
    HOST: str | None
    VARIABLES: Mapping[str, str]
    # It may also have these:
    # INSTRUCTIONS, a file under the home folder that it reads as standing instructions;
    # TEMP_VARIABLE, which names its temporary folder if it ignores TMPDIR;
    # FORGETS_ON_SIGTERM, if it then drops the turn from its conversation, and so must be killed;
    # SIGN_IN_ADVICE, for a user who has none of CREDENTIALS; and clouds(environment).

    def argv(self, launch: Launch) -> list[str]:
        """Return a command line with no permission checks, for a box. The prompt is on stdin."""

    def home_files(self, launch: Launch) -> Mapping[str, str]:
        """Return settings for the box's home folder, by path."""

    def prices(self, model: str) -> Tokens: ...

    def read(self, event: Event, report: Report) -> Iterator[str]:
        """Take one JSON line into REPORT, and say what a person would want to see of it.

        An agent that reports trouble in lines that are not JSON also has `read_text(line, report)`.
        """


def progress(agent: Agent, line: str, report: Report) -> list[str]:
    """Return the readable lines for one LINE of output, which may hold anything."""
    try:
        event = json.loads(line) if line.startswith("{") else None
        if event and _SURROGATE.search(line):
            # JavaScript can cut a text between the halves of an emoji. The store takes no half.
            event = json.loads(json.dumps(event, ensure_ascii=False).encode(errors="replace"))
        said = list(agent.read(event, report)) if event else [line]
        if not event and (read_text := getattr(agent, "read_text", None)):
            read_text(line, report)
        return [plain(part) for text in said for part in text.split("\n")]
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError):
        return [plain(line)]


def amount(value: object) -> float:
    """Return a count or a cost from an event. Anything else raises, so it cannot lower a total."""
    if value is None:
        return 0
    if not isinstance(value, int | float) or not 0 <= value < 1e12:
        raise ValueError(value)
    return value


def action(tool: str, arguments: Event) -> str:
    """Describe a tool call on one line. It is not cut short here: that could halve a secret."""
    keys = ("command", "file_path", "path", "pattern", "url", "query", "description")
    subject = next((str(arguments[key]) for key in keys if arguments.get(key)), "")
    first, more, _ = subject.strip().partition("\n")
    return f"→ {tool} {first}{' …' if more else ''}".rstrip()


def plain(text: str) -> str:
    """Return TEXT as a terminal would have shown it: a progress bar is its last state."""
    return wording.without_escapes(text).rstrip("\r").rpartition("\r")[2]


def trouble_in(text: str, signs: Mapping[str, str]) -> Trouble | None:
    """Return the trouble that TEXT reports, for an agent that gives no code for it.

    SIGNS has a regular expression for each kind, and the first that matches counts.
    """
    kind = next((kind for kind, sign in signs.items() if re.search(sign, text, re.I)), None)
    if not kind:
        return None
    wait = _WAIT.search(text)
    parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|[smhd])", wait[1]) if wait else []
    seconds = sum(float(count) * _SECONDS[unit] for count, unit in parts)
    return Trouble(kind, text, time.time() + seconds if seconds else None)
