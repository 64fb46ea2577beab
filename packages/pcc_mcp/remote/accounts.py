"""The wall around an account.

Every command that a tool or a route runs for a remote caller passes through `AccountCall.run`,
which refuses whatever `RULES` does not list, and keeps the rest to that account's own things.
"""

import os
from typing import Any, BinaryIO, NamedTuple

import anyio

from pcc_common.errors import PccError, Refused, UsageError
from pcc_common.state import presence, sessions
from pcc_mcp import settings
from pcc_mcp.calls import Call, Record
from pcc_mcp.children import Place, Sink
from pcc_mcp.remote import keys, presence_writer
from pcc_mcp.remote.limits import Limits, OverLimit
from pcc_mcp.tools.reviews import BUDGET_VARIABLES

LABEL = "account"

_QUICK_AT_ONCE, _LONG_AT_ONCE, _UPLOADS_AT_ONCE = 4, 64, 8
_QUICK_SECONDS = 300
_LONGEST_WORD = 100_000


class Rule(NamedTuple):
    flags: str
    """None of them may name a path, a command or a variable of this machine."""
    subject: str | None = None
    """What its operand is. Unless a box or a review, the command goes by the account's label."""
    is_long: bool = False


RULES = {
    "sandbox create": Rule("name label provider timeout no-network", is_long=True),
    "sandbox list": Rule("all label"),
    "sandbox exec": Rule("shell note cwd timeout detach no-log", "box", is_long=True),
    "sandbox show": Rule("", "box"),
    "sandbox logs": Rule("step since grep limit cursor", "box"),
    "sandbox kill": Rule("", "box"),
    "sandbox takeover": Rule("reason timeout", "box", is_long=True),
    "review feedback": Rule("label", "text"),
    "review request": Rule("what link box label"),
    "review list": Rule("state box label"),
    "review take": Rule("box label"),
    "review show": Rule("", "review"),
    "review wait": Rule("timeout", "review", is_long=True),
    "review report": Rule("peek", "review"),
    "review cancel": Rule("", "review"),
}


class Account:
    def __init__(self, name: str, limits: Limits) -> None:
        self.name = name
        self.limits = limits
        self.label = f"{LABEL}={name}"
        self.box_ids: set[str] = set()
        """Those known to be its own. A box never changes hands."""
        self.creating = anyio.Lock()
        self.uploading = anyio.Semaphore(_UPLOADS_AT_ONCE)
        self.quick = anyio.Semaphore(_QUICK_AT_ONCE)
        self.long = anyio.Semaphore(_LONG_AT_ONCE)

    def agent(self, given: str) -> str:
        """Return the id under which an account's agent is known.

        Callers choose their ids, so none may pass for an agent of another account.
        """
        return f"agent-{keys.digest(f'{self.name} {given}')[:24]}"


class RemoteCaller(NamedTuple):
    """The account, key and agent that a request is from."""

    account: Account
    key: keys.Key
    agent: str | None = None
    tool_timeout: int | None = None
    """How many seconds its client lets a tool run, if it has said."""
    is_supervised: bool = False
    """Whether its conversation is resumed for a report, which is then kept for that agent."""


class AccountCall(Call):
    is_remote = True

    def __init__(self, visitor: RemoteCaller) -> None:
        # Outside any repository and session, even if the server was started in one.
        ours = (sessions.ID_VARIABLE, sessions.AGENT_VARIABLE, *BUDGET_VARIABLES, "GIT_")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
        environment[BUDGET_VARIABLES[0]] = str(visitor.tool_timeout or "")
        if visitor.is_supervised and visitor.agent:
            environment[sessions.AGENT_VARIABLE] = visitor.agent
        super().__init__(Place("/", environment))
        self.visitor = visitor
        self.account = visitor.account
        self.suffix = f"@{self.account.name}"
        """Names of boxes are unique on the whole machine, so each account's end with this."""

    async def run(
        self, words: list[str], out: Sink, err: Sink, stdin: bytes | BinaryIO = b""
    ) -> int:
        start, end = words.index("-m") + 1, words.index("--")
        command = f"{words[start].removeprefix('pcc_')} {words[start + 1]}"
        if not (rule := RULES.get(command)):
            raise Refused(f"this server does not run pcc-{command} for its callers.")
        if max(len(word.encode(errors="replace")) for word in words) > _LONGEST_WORD:
            raise OverLimit("an argument is over 100 kB. Send it as a file, with sandbox_sync.")
        flags = [await self._flag(command, rule, flag) for flag in words[start + 2 : end]]
        if rule.subject not in ("box", "review"):
            flags.append(f"--label={self.account.label}")  # Of two, the last counts.
        operands = await self._operands(command, rule, words[end + 1 :])
        words = [*words[: start + 2], *flags, "--", *operands]
        if command == "sandbox create":
            async with self.account.creating:
                await self._require_room()
                return await super().run(words, out, err, stdin)
        async with self.account.long if rule.is_long else self.account.quick:
            with anyio.move_on_after(None if rule.is_long else _QUICK_SECONDS):
                return await super().run(words, out, err, stdin)
        raise PccError(f"pcc-{command} took too long, and was stopped. Ask for less.")

    async def records(
        self, command: str, /, *operands: str, stdin: str = "", **flags: Any
    ) -> list[Record]:
        found = await super().records(command, *operands, stdin=stdin, **flags)
        for box in (record for record in found if record["type"] == "box"):
            self.account.box_ids.add(box["id"])
            box["name"] = box["name"].removesuffix(self.suffix)
            if command == "sandbox create":
                box["presence"] = self._attend(box["id"])
        return found

    async def own_box(self, given: str) -> str:
        """The id of the account's box with that id or name. Another's is as good as missing."""
        if given in self.account.box_ids:
            return given
        own = await self.records("sandbox list", all=True)
        if found := [box for box in own if given in (box["id"], box["name"])]:
            return str(max(reversed(found), key=lambda box: box["ended_at"] is None)["id"])
        raise UsageError(f"there is no box {given[:200]!r}. See sandbox_list.", code="not_found")

    async def _own_review(self, given: str) -> str:
        if given in (review["id"] for review in await self.records("review list")):
            return given
        raise UsageError(f"there is no review {given[:200]!r}, or it expired.", code="not_found")

    async def _flag(self, command: str, rule: Rule, flag: str) -> str:
        name, _, value = flag.removeprefix("--").partition("=")
        if name not in ("json", *rule.flags.split()):
            raise Refused(f"this server does not pass --{name} to pcc-{command} for its callers.")
        if name == "provider" and value not in (offered := self.account.limits.providers):
            others = f", or ask for {' or '.join(offered)}" if offered else ""
            raise Refused(f"this server chooses the provider. Leave it out{others}.")
        if name == "box":
            return f"--box={await self.own_box(value)}"
        return flag + self.suffix if name == "name" else flag

    async def _operands(self, command: str, rule: Rule, given: list[str]) -> list[str]:
        if rule.subject == "text":
            return given
        if rule.subject == "review":
            return [await self._own_review(word) for word in given]
        if not rule.subject and given:
            raise Refused(f"pcc-{command} takes no operand on this server.")
        named = 1 if command == "sandbox exec" else len(given)
        boxes = [await self.own_box(word) for word in given[:named]]
        if command == "sandbox exec":  # An agent that only looks at a box does not take it over.
            self._attend(boxes[0])
        return boxes + given[named:]

    async def _require_room(self) -> None:
        if len(await self.records("sandbox list")) >= (most := self.account.limits.boxes):
            raise OverLimit(
                f"an account may have {most} boxes at once here. End one with sandbox_stop, "
                f"or have {settings.MAX_BOXES.key} raised."
            )

    def _attend(self, box_id: str) -> str | None:
        if not self.visitor.agent:
            return None
        presence_writer.attach(box_id, self.visitor.agent)
        return presence.PRESENT
