"""The paths on a command line or on stdin, as patterns of the repositories that they belong to."""

import os
from typing import NamedTuple

import click

from pcc_claim.paths import Paths
from pcc_claim.patterns import Pattern
from pcc_common import inputs
from pcc_common.caller import Caller

holder_option = click.option(
    "--session", "acting_as", metavar="NAME", help="Act as this session or workspace."
)


class Asked(NamedTuple):
    caller: Caller
    patterns: list[Pattern]


def read(caller: Caller, arguments: tuple[str, ...], zero: bool) -> list[Asked]:
    """Read all the paths, by repository, before any change: a bad one then changes nothing."""
    callers: dict[str | None, Caller] = {}
    found: dict[str, tuple[Caller, Paths, dict[str, Pattern]]] = {}
    for argument in arguments:
        for item in inputs.expand([argument], "path", zero=zero):
            if item.repo not in callers:
                callers[item.repo] = caller.at(item.repo)
            there = callers[item.repo]
            _, paths, patterns = found.setdefault(there.repo.key, (there, Paths(there.repo), {}))
            is_line = argument == "-" and not (zero or item.record)
            text = _unpadded(there, item.value) if is_line else item.value
            from_top = item.repo or (argument == "-" and _is_from_top(there, text))
            pattern = paths.spelled(text, there.checkout.path if from_top else there.directory)
            patterns[pattern.key] = pattern
    return [Asked(there, list(patterns.values())) for there, _, patterns in found.values()]


def _unpadded(caller: Caller, line: str) -> str:
    """Space around a line is a slip, unless a file has that very name."""
    if line == line.strip():
        return line
    folders = (caller.directory, caller.checkout.path)
    return line if any(os.path.lexists(os.path.join(f, line)) for f in folders) else line.strip()


def _is_from_top(caller: Caller, line: str) -> bool:
    """`git diff` names files from the top wherever it runs; `ls` and `find`, from where they do."""
    if line.startswith(("./", "../")):
        return False
    for name in (line, os.path.dirname(line)):
        if os.path.lexists(os.path.join(caller.directory, name)):
            return False
        if os.path.lexists(os.path.join(caller.checkout.path, name)):
            return True
    return False
