"""Patterns as in .gitignore, and the .pccignore files that keep paths out of boxes."""

import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pcc_common.errors import UsageError
from pcc_common.system import files

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# git knows these, and pathspec does not.
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": " \t",
    "digit": "0-9",
    "lower": "a-z",
    "space": " \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}
_CLASS = r"\[:([a-z]{1,9}):\]"
# `(?>(?:…)*)` and not `(?:…)*+`, which Python before 3.11.5 gets wrong. Debian 12 has 3.11.2.
_BRACKETS = rf"\\.|\[[!^]?+\]?+(?>(?:{_CLASS}|[^\]])*)\]?"

# These are about the regular expression that pathspec makes of a pattern.
_STAR = r"\[\^/\]\*"
_ONE_CHARACTER = r"\\[^/]|\[\^/\](?!\*)|\[(?>(?:\w-\w|\w)+)\]|[^\\\[\]()/^$*+?|.]"
_PIECE = rf"{_STAR}((?>(?:{_ONE_CHARACTER})*))(?={_STAR})|\\.|\[\^?+\]?+[^\]]*\]"


def parse(lines: Iterable[str], source: str, *, code: str | None = None) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    patterns = []
    for line in filter(lambda line: not line.startswith("#"), lines):
        try:
            plain = re.sub(_BRACKETS, _without_classes, line)
            for pattern in GitIgnoreSpec.from_lines([plain]).patterns:
                if pattern.regex:
                    pattern.regex = re.compile(_without_backtracking(pattern.regex.pattern))
                    patterns.append(pattern)
        except (ValueError, KeyError, re.error):
            problem = f"{source}: {line[:80]!r} is not understood. Write it as in .gitignore."
            raise UsageError(problem, code=code) from None
    return GitIgnoreSpec(patterns)


def read(path: str, *, code: str | None = None) -> "GitIgnoreSpec":
    """Read a file of patterns. A missing file has none."""
    content = files.read(path) if os.path.isfile(path) else None
    return parse(files.lines(files.decode(content or b"", path)), path, code=code)


def _without_classes(brackets: re.Match[str]) -> str:
    return brackets[0][0] + re.sub(_CLASS, lambda name: _CLASSES[name[1]], brackets[0][1:])


def _without_backtracking(regex: str) -> str:
    """Rewrite a pattern's regular expression so that a row of stars cannot take forever to miss.

    What lies between two stars may as well match at its first chance, and stay there.
    """
    return re.sub(_PIECE, lambda at: at[0] if at[1] is None else f"(?>[^/]*?{at[1]})", regex)
