"""Adding tables to a user's TOML file, and taking them out so that its first bytes are back."""

import functools
import itertools
import tomllib
from collections.abc import Iterable, Mapping
from typing import Any

import tomli_w

from pcc_common.errors import UsageError
from pcc_common.system import files
from pcc_front.install import undo_notes

Keys = tuple[str, ...]


def get(path: str, keys: Keys) -> Any:
    """Return the value at KEYS, or None."""
    return _at(_parse(_read(path), path), keys)


def add(path: str, tables: Mapping[Keys, dict[str, Any]], piece: str, *, mode: int) -> None:
    """Put each table at the end of the file, in place of any that it has under those keys."""
    text = _without(_read(path), tables, path)
    newline = "\r\n" if "\r\n" in text else "\n"
    is_unterminated = bool(text) and not text.endswith("\n")
    text += newline * is_unterminated
    for keys, table in tables.items():
        nested = functools.reduce(lambda inner, key: {key: inner}, reversed(keys), table)
        text += ("\n" * bool(text) + tomli_w.dumps(nested)).replace("\n", newline)
    try:
        tomllib.loads(text.lstrip("\ufeff"))
    except tomllib.TOMLDecodeError:
        raise _cannot_edit(path, next(iter(tables))) from None
    undo_notes.write(path, text.encode(), {"unterminated": is_unterminated}, mode=mode, piece=piece)


def drop(path: str, tables: Iterable[Keys], piece: str) -> None:
    text = _without(_read(path), tables, path)
    receipt = undo_notes.of(path)
    if receipt.get("unterminated") and receipt.get("pieces") == [piece]:
        text = text.removesuffix("\n").removesuffix("\r")
    undo_notes.write_back(path, text.encode(), is_blank=not text, piece=piece)


def _read(path: str) -> str:
    try:
        return (files.read(path) or b"").decode()
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None


def _parse(text: str, path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.lstrip("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}. Fix it, then try again.") from None


def _at(value: Any, keys: Keys) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _without(text: str, tables: Iterable[Keys], path: str) -> str:
    """Return TEXT less each of TABLES, with its blank line. Comments after it stay."""
    for keys in tables:
        if _at(_parse(text, path), keys) is None:
            continue
        lines = text.splitlines(keepends=True)
        headers = [(n, header) for n, line in enumerate(lines) if (header := _header(line))]
        spans = itertools.pairwise([*headers, (len(lines), {})])
        for (start, header), (limit, _) in reversed([*spans]):
            if _at(header, keys) is not None:
                end = 1 + max(
                    n
                    for n in range(start, min(limit, len(lines)))
                    if lines[n].strip()[:1] not in "#"
                )
                is_before = start > 0 and not lines[start - 1].strip()
                is_after = start == 0 and end < len(lines) and not lines[end].strip()
                del lines[start - is_before : end + is_after]
        text = "".join(lines)
        if _at(_parse(text, path), keys) is not None:
            raise _cannot_edit(path, keys)
    return text


def _header(line: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(line) if line.lstrip().startswith("[") else None
    except tomllib.TOMLDecodeError:  # A line of an array.
        return None


def _cannot_edit(path: str, keys: Keys) -> UsageError:
    return UsageError(
        f"{path} has {keys[0]} as an inline table or with dotted keys, which pcc does not edit. "
        f"Give each of its entries a header, such as [{keys[0]}.NAME], then try again."
    )
