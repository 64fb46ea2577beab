"""Whether some path matches both of two globs, decided exactly.

A glob is a small automaton, over names and again over the characters of each name. Two globs
overlap when the product of their automata can reach its end.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import TypeVar

from pcc_common.errors import UsageError

T = TypeVar("T")

Characters = tuple[tuple[int, int], ...]
"""Ranges of code points, both ends included."""
Name = tuple[tuple[Characters, bool], ...]
"""Steps: what each consumes, and whether it does so any number of times."""
Glob = tuple[tuple[Name, bool], ...]

MOST_ALTERNATIVES = 64
MOST_STEPS = 500_000
"""For one pair of globs. Those that people write take a few hundred."""

_DOT, _SLASH, _LAST = ord("."), ord("/"), 0x10FFFF
_ANY_CHARACTER: Characters = ((1, _SLASH - 1), (_SLASH + 1, _LAST))
_ANY_NAME: Name = ((_ANY_CHARACTER, True),)
# What has been consumed so far. A name is not empty, `.` or `..`, so it counts its leading dots.
_NOTHING, _ENOUGH = 0, 3


def escape(text: str, special: str = "\\*?[]{},") -> str:
    return "".join("\\" + c if c in special else c for c in text)


def literal(path: str) -> Glob:
    return tuple((tuple((_only(c), False) for c in name), False) for name in path.split("/"))


@lru_cache(maxsize=1024)
def parse(text: str) -> tuple[Glob, ...]:
    """Return the alternatives that the braces in TEXT spell."""
    spellings = [text]
    while any(_split_braces(spelling) for spelling in spellings):
        spellings = [new for old in spellings for new in _split_braces(old) or [old]]
        if len(spellings) > MOST_ALTERNATIVES:
            raise UsageError(f"{text} has over {MOST_ALTERNATIVES} alternatives. Use fewer braces.")
    # `app/[id].tsx` may be a file that nobody has written yet.
    spellings.append(re.sub(r"\\.|([\[{])", lambda m: "\\" + m[1] if m[1] else m[0], text))
    return tuple(_glob(spelling) for spelling in dict.fromkeys(spellings))


def overlap(ours: Iterable[Glob], theirs: Sequence[Glob]) -> bool:
    """Two that are too intricate to tell apart in MOST_STEPS are taken to overlap."""
    steps = iter(range(MOST_STEPS))
    consume = partial(_after_name, steps)
    return any(_can_both_end(a, b, consume, steps) for a in ours for b in theirs)


def _split_braces(text: str) -> list[str]:
    """TEXT once for each choice in its first innermost `{a,b}`; nothing if it has none."""
    opened: list[list[int]] = []
    for mark in re.finditer(r"\\.|[{,}]", text):
        if mark[0] == "{":
            opened.append([mark.start()])
        elif mark[0] == "," and opened:
            opened[-1].append(mark.start())
        elif mark[0] == "}" and opened and len(cuts := opened.pop()) > 1:
            ends = zip(cuts, [*cuts[1:], mark.start()], strict=True)
            return [text[: cuts[0]] + text[a + 1 : b] + text[mark.end() :] for a, b in ends]
    return []


def _glob(text: str) -> Glob:
    names = [name for name in text.split("/") if name]
    if text.endswith("/"):
        names.append("**")
    if names[-1:] == ["**"]:  # What is in the folder, and not a file of the folder's name.
        names.append("*")
    return tuple((_ANY_NAME, True) if name == "**" else (_name(name), False) for name in names)


def _name(text: str) -> Name:
    steps = []
    for token in re.findall(r"\\.|\*+|\[[!^]?+\]?+[^\]]*\]|.", text, re.DOTALL):
        if token[0] in "*?":
            steps.append((_ANY_CHARACTER, token[0] == "*"))
        elif token[0] == "[" and len(token) > 1:
            steps.append((_class(token[1:-1]), False))
        else:
            steps.append((_only(token[-1]), False))
    return tuple(steps)


def _only(character: str) -> Characters:
    return ((ord(character), ord(character)),)


def _class(body: str) -> Characters:
    if re.search(r"\[:[a-z]+:$", body):
        raise UsageError(f"[{body}]] is not understood in a glob. Write a range, such as [a-z].")
    negated = body[0] in "!^"
    spans = re.findall(r"(.)(?:-(.))?", body[negated:], re.DOTALL)
    ranges = [(ord(low), ord(high or low)) for low, high in spans if low <= (high or low)]
    if not negated:
        return _common(_ANY_CHARACTER, tuple(ranges))
    left = _ANY_CHARACTER
    for low, high in ranges:
        left = _common(left, ((0, low - 1), (high + 1, _LAST)))
    return left


def _common(ours: Characters, theirs: Characters) -> Characters:
    spans = ((max(a, c), min(b, d)) for a, b in ours for c, d in theirs)
    return tuple((low, high) for low, high in spans if low <= high)


def _after_character(ours: Characters, theirs: Characters, dots: int) -> Iterator[int]:
    for low, high in _common(ours, theirs):
        yield min(dots + 1, _ENOUGH) if low == high == _DOT else _ENOUGH


def _after_name(steps: Iterator[int], ours: Name, theirs: Name, _consumed: int) -> Iterator[int]:
    if _can_both_end(ours, theirs, _after_character, steps):
        yield _ENOUGH


def _can_both_end(
    ours: Sequence[tuple[T, bool]],
    theirs: Sequence[tuple[T, bool]],
    consume: Callable[[T, T, int], Iterator[int]],
    steps: Iterator[int],
) -> bool:
    pending = [(0, 0, _NOTHING)]
    seen = set()
    while pending:
        state = i, j, consumed = pending.pop()
        if state == (len(ours), len(theirs), _ENOUGH) or next(steps, None) is None:
            return True
        if state in seen:
            continue
        seen.add(state)
        if we_repeat := i < len(ours) and ours[i][1]:
            pending.append((i + 1, j, consumed))
        if they_repeat := j < len(theirs) and theirs[j][1]:
            pending.append((i, j + 1, consumed))
        if i < len(ours) and j < len(theirs):
            onward = i + (not we_repeat), j + (not they_repeat)
            pending += [(*onward, now) for now in consume(ours[i][0], theirs[j][0], consumed)]
    return False
