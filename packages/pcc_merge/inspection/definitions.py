"""Counting a file's definitions and keys, in the resolver's languages."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pcc_merge.resolver import languages, limits
from pcc_merge.resolver.strategies import UnsettledError
from pcc_merge.resolver.syntax import Node, Source

# Under one of these, a name that is defined again is another definition.
_VARIANT = re.compile(
    rb"(?m)^\s*(?:@[\w.]*\b(?:setter|deleter|getter|overload|register)\b.*|#\[cfg\(.*)"
)
_WORD = re.compile(rb"[\w./@-]+")


class Name(NamedTuple):
    text: bytes
    variant: bytes


Path = tuple[Name, ...]
"""A name, after those of the definitions around it."""


class _Counts(NamedTuple):
    defined: Counter[Path]
    repeated: Counter[Path]
    """How often each is defined again within one list."""


def added_twice(path: str, base: bytes, middle: bytes, combined: bytes) -> list[tuple[bytes, ...]]:
    """Return the names that MIDDLE adds to BASE, and that COMBINED then adds in the same scope."""
    language = languages.for_path(path)
    if not language or any(limits.excess(text, language) for text in (base, middle, combined)):
        return []
    try:
        source = Source(combined, language)
        suspects = _count(source, lambda node, _: node.text not in middle).repeated
        if not suspects:
            return []
        scopes = {suspect[:depth] for suspect in suspects for depth in range(len(suspect))}
        was, between, now = (
            _count(version, lambda _, scope: scope in scopes)
            for version in (Source(base, language), Source(middle, language), source)
        )
    except UnsettledError:  # Too large to parse.
        return []
    return [
        tuple(name.text for name in found)
        for found in suspects
        if now.repeated[found] > between.repeated[found]
        and between.defined[found] > was.defined[found]
        # If the first side repeated an old name by itself, repeating it is this file's way.
        and not (was.defined[found] and between.repeated[found] > was.repeated[found])
    ]


def _count(source: Source, is_wanted: Callable[[Node, Path], bool]) -> _Counts:
    language = source.language
    lists: dict[tuple[int, Path], list[Node]] = defaultdict(list)
    pending: list[tuple[Node, Path, bool]] = [(source.root, (), False)]
    while pending:
        node, scope, is_reopened = pending.pop()
        if node.type not in language.lists:
            wanted = (part for part in node.parts if is_reopened or is_wanted(part, scope))
            pending += [(part, scope, is_reopened) for part in wanted]
            continue
        for item, names in _items(node):
            # Such as Rust's `impl`: it may be opened again, and all its bodies are one scope.
            joins = item.type in language.joinable and not language.is_data
            reopens = joins or item.type in language.repeatable
            for name in () if reopens else names:
                lists[0 if is_reopened else node.raw.id, (*scope, name)].append(item)
            if is_wanted(item, inside := (*scope, *names[:1])) or reopens:
                pending.append((item, inside, reopens))
    counts = _Counts(Counter(), Counter())
    for (_, path), items in lists.items():
        counts.defined[path] += len(items)
        counts.repeated[path] += len({_identity(item) for item in items}) - 1
    return counts._replace(repeated=+counts.repeated)


def _items(node: Node) -> Iterator[tuple[Node, list[Name]]]:
    """Yield each item of a list with the names that it defines."""
    prefixes: list[bytes] = []
    for item in node.parts:
        if item.language.is_prefix(item):
            prefixes.append(item.text)
            continue
        decorators = [part.text for part in item.of_type("decorator")] if item.names else []
        variant = b"".join(_VARIANT.findall(b"\n".join(prefixes + decorators)))
        prefixes = []
        # A test is named by its title, which two tests may share. `_` is meant to be used again.
        is_test = item.type == "expression_statement" and b" " in b"".join(item.names)
        names = () if is_test else item.names
        yield item, [Name(n, variant) for n in names if n != b"_" or item.language.is_data]


def _identity(item: Node) -> object:
    """Return what tells two definitions of a name apart. Importing one thing twice is harmless."""
    if item.language.is_import(item):
        return frozenset(_WORD.findall(item.text)) - set(item.names)
    return item.start
