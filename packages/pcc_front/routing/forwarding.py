"""Passing a command line on to another tool."""

import sys
from importlib import import_module
from typing import NoReturn

from pcc_common.tools import Sibling


def sibling(tool: str) -> Sibling:
    return Sibling(tool, used_by=__name__)


def hand_over(tool: str, arguments: list[str]) -> NoReturn:
    """Make this process TOOL's, as its own command would. A second Python would cost a start-up."""
    sys.argv[1:] = arguments
    sys.exit(import_module(f"pcc_{tool}.__main__").main())


def take(words: list[str], flag: str) -> tuple[list[str], list[str]]:
    """Return the values of FLAG, and the other words."""
    values, others, rest = [], [], iter(words)
    for word in rest:
        if word == "--":
            others += [word, *rest]
        elif word.startswith(flag + "="):
            values.append(word.partition("=")[2])
        elif word == flag and (value := next(rest, None)) is not None:
            values.append(value)
        else:
            others.append(word)
    return values, others
