"""Decide whether branches that both sides added can never both apply, so that any order will do."""

import re
from collections.abc import Iterable

from pcc_merge.resolver.items import Item
from pcc_merge.resolver.language import Branch
from pcc_merge.resolver.strategies import UnsettledError

_STRING = rb""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_TOKEN = re.compile(_STRING + rb"|\w+|\.\.|\S")
_CONSTANT = rb"(?:" + _STRING + rb"|-?\d+|:\w+|(?:\w+(?:\.|::))*[A-Z]\w*)"
_EQUALITY = re.compile(
    rb"([\w$.>\[\]\"' -]+?(?:\(\))?) *(?:===?| = | is | in ) *[(\[{]?(%s(?:, *%s)*)[)\]}]?"
    % (_CONSTANT, _CONSTANT)
)
_KEYWORDS = re.compile(rb"(?:(?:case|when|elif|elsif|elseif|else|if)\b\s*)*")
_HEAD_ENDS = (":", "=>", "->", ")", "then", "block", "compound_statement", "colon_block")
_JUMP = re.compile(rb"\b(?:break|return|throw|continue|goto|yield)\b|->")


def require_exclusive(one: list[Item], other: list[Item]) -> None:
    first, second = (
        [i for i in run if i.core.type in i.core.language.branches] for run in (one, other)
    )
    for mine, yours in ((a, b) for a in first for b in second):
        kind = mine.core.language.branches[mine.core.type]
        if not _exclusive(kind, _head(mine), _head(yours)):
            raise UnsettledError("Both sides added a branch, and one may hide the other.")
        if kind is Branch.LABEL and not all(_JUMP.search(r[-1].core.text) for r in (first, second)):
            raise UnsettledError("Both sides added a case, and one would fall into the other.")


def conditions_exclude(one: Iterable[bytes], other: Iterable[bytes]) -> bool:
    """Say whether all the conditions compare one thing, and the sides with different constants."""
    mine, yours = ([test for text in run for test in _tests(text)] for run in (one, other))
    if not mine or not yours or None in mine + yours:
        return False
    return len({test[0] for test in mine + yours if test}) == 1 and not {*mine} & {*yours}


def _tests(condition: bytes) -> list[tuple[bytes, bytes] | None]:
    """Return each subject and constant that make CONDITION true, and None for any other way."""
    condition = b" ".join(condition.split())
    if condition.startswith(b"(") and condition.endswith(b")"):
        condition = condition[1:-1].strip()
    tests: list[tuple[bytes, bytes] | None] = []
    for part in re.split(rb" (?:\|\||or) ", condition):
        found = _EQUALITY.fullmatch(re.split(rb" (?:&&|and) ", part)[0])
        constants = re.findall(_CONSTANT, found[2]) if found else []
        # In `kind in NAMES`, a name stands for several values.
        if not found or re.search(rb" in [\w'\"]", part):
            return [None]
        tests += ((found[1], constant.strip(b"\"'")) for constant in constants)
    return tests


def _head(item: Item) -> bytes:
    """Return the condition or the pattern of a branch."""
    node = item.core
    end = next((child.start for child in node.children if child.type in _HEAD_ENDS), node.end)
    text = node.source.text[node.start : end].strip()
    return _KEYWORDS.sub(b"", text, count=1).strip(b" ;")


def _exclusive(kind: Branch, one: bytes, other: bytes) -> bool:
    if kind is Branch.CONDITION or conditions_exclude([one], [other]):
        return conditions_exclude([one], [other])
    if kind is Branch.GLOB:
        globs = (
            [re.sub(rb"[\"' ]", b"", glob) for glob in text.split(b"|")] for text in (one, other)
        )
        first, second = globs
        return not any(_globs_overlap(a, b) for a in first for b in second)
    if kind is not Branch.PATTERN:
        # Labels are values, unless they are tests, as in Go's `switch { case n > 10: }`.
        return not re.search(
            rb"[<>=!(/]|\.\.|\b(?:is|in|when)\b", re.sub(_STRING, b"", one + b" " + other)
        )
    return all(_patterns_differ(a, b) for a in _alternatives(one) for b in _alternatives(other))


def _globs_overlap(one: bytes, other: bytes) -> bool:
    first, second = (re.split(rb"[*?\[$]", glob)[0] for glob in (one, other))
    return (
        one == other
        or (first != one and second.startswith(first))
        or (second != other and first.startswith(second))
    )


def _alternatives(pattern: bytes) -> list[list[bytes]]:
    found: list[list[bytes]] = [[]]
    depth = 0
    for token in _TOKEN.findall(pattern):
        depth += (token in b"([{") - (token in b")]}")
        if token in (b"if", b"when", b"where"):
            break
        if token in b"|," and not depth:
            found.append([])
        else:
            found[-1].append(token)
    return found


def _patterns_differ(one: list[bytes], other: list[bytes]) -> bool:
    """Say whether two patterns first differ where each has a constant."""
    for index, (a, b) in enumerate(zip(one, other, strict=False)):
        if a != b:
            rest = one[index : index + 2] + other[index : index + 2]
            if {b"..", b"|", b"<", b">"} & {*rest, *one[:index]}:
                return False
            is_member = index > 0 and one[index - 1] in b".:"
            return is_member or all(re.fullmatch(_CONSTANT, token) for token in (a, b))
    return False
