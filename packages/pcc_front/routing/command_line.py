"""Splitting `pcc`'s command line at its verb, and spelling out its shorthands."""

from typing import NamedTuple

_COMPLETE = "__complete"
_OWN_FLAGS = ("-h", "--help", "--version", "--all", "-a")


class CommandLine(NamedTuple):
    completing: bool
    """A shell asks what could stand for the last word."""
    directory: list[str]
    """The -C flags before the verb."""
    verb: str | None
    rest: list[str]

    @property
    def words(self) -> list[str]:
        verb = [] if self.verb is None else [self.verb]
        return [*[_COMPLETE] * self.completing, *self.directory, *verb, *self.rest]


def parse(arguments: list[str]) -> CommandLine:
    completing = arguments[:1] == [_COMPLETE]
    rest = arguments[completing:]
    directory: list[str] = []
    while rest and rest[0].startswith(("-C", "--repo")):
        length = 2 if rest[0] in ("-C", "--repo") else 1
        if len(rest) < length:
            return CommandLine(completing, directory, None, rest)
        directory, rest = directory + rest[:length], rest[length:]
    if not completing:
        rest = _spelled_out(rest)
    elif rest[:1] == ["help"] and rest[1:]:
        rest = rest[1:]
    if not rest or rest[0].startswith("-"):
        return CommandLine(completing, directory, None, rest)
    return CommandLine(completing, directory, rest[0], rest[1:])


def _spelled_out(words: list[str]) -> list[str]:
    first = words[0] if words else "-"
    if first == "help":
        return [*words[1:], "--help"]
    if first == "--install-hooks":
        return ["install", "--hooks", *words[1:]]
    if first.startswith("-") and first not in _OWN_FLAGS:
        return ["status", *words]
    return words
