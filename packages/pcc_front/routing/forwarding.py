"""Passing a command line on to another tool."""

from pcc_common.tools import Sibling


def sibling(tool: str) -> Sibling:
    return Sibling(tool, used_by=__name__)


def take(words: list[str], flag: str) -> tuple[list[str], list[str]]:
    """The values of FLAG, and the other words."""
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
