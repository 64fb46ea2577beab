"""`-` in place of a list: records or plain lines from stdin."""

import codecs
import io
import json
import os
import sys
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from pcc_common import files
from pcc_common.errors import UsageError


class Item(NamedTuple):
    value: str
    record: dict[str, Any] | None = None

    @property
    def repo(self) -> str | None:
        """Pass it to `Caller.at`."""
        repo = self.record.get("repo") if self.record else None
        return repo if isinstance(repo, str) else None


def expand(
    arguments: Iterable[str], field: str, *, types: Collection[str] = (), zero: bool = False
) -> Iterator[Item]:
    """ARGUMENTS, with each `-` replaced by what stdin holds, as it arrives.

    A record gives its FIELD, if it is of one of TYPES (any, by default). One whose FIELD is null
    is passed over. Empty input gives nothing: a caller must not take that for "all".
    """
    for argument in arguments:
        if argument == "-":
            yield from _read(field, types, zero)
        else:
            yield Item(argument)


def _read(field: str, types: Collection[str], zero: bool) -> Iterator[Item]:
    usable = unusable = False
    for number, line in enumerate(_lines(zero), 1):
        if not line.strip():
            continue
        if not line.lstrip().startswith(('{"', '{ "', "{}")) and line.strip() != "{":
            usable = True
            yield Item(line if zero else _unquoted(line))
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            raise UsageError(f"stdin, line {number}: not one whole JSON object.") from None
        value = record.get(field, ())
        if (types and record.get("type") not in tuple(types)) or not isinstance(
            value, str | int | None
        ):
            unusable = True
            continue
        usable = True
        if value is not None:
            yield Item(str(value), record)
    if unusable and not usable:
        wanted = f"{' or '.join(types)} record" if types else "record"
        raise UsageError(f"stdin has no {wanted} with a `{field}`. Pipe such records, or lines.")


def _lines(zero: bool) -> Iterator[str]:
    stdin = sys.stdin.buffer
    if zero:
        yield from os.fsdecode(stdin.read()).split("\0")
        return
    start = stdin.peek(3) if isinstance(stdin, io.BufferedReader) else b""
    text = io.TextIOWrapper(stdin, files.encoding_of(start), errors="surrogateescape")
    for line in text:
        if "\0" in line:
            raise UsageError("stdin holds NUL bytes. Pass -z if they separate its items.")
        yield line.removesuffix("\n")


def _unquoted(line: str) -> str:
    """git prints an unusual name in C quotes unless it is given -z."""
    if len(line) > 2 and line[0] == line[-1] == '"' and "\\" in line:
        try:
            raw = codecs.decode(os.fsencode(line[1:-1]), "unicode_escape").encode("latin-1")
        except UnicodeError:
            return line
        return os.fsdecode(raw)
    return line
