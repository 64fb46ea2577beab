"""What `-` stands for: a list of records or plain lines on stdin, or a text."""

import codecs
import io
import json
import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple, cast

from pcc_common.errors import UsageError
from pcc_common.system import files

LONGEST_LINE = 64 << 20
"""Far beyond any record. It stops a file that has no lines from filling the memory."""
_JSON_LIST = r'\[\s*(\]?\Z|\{\s*"|"[^"]*"\s*[,\]])'
_COLOUR = r"\x1b\[[0-9;]*[mK]"
_C_QUOTED = r'"(?>(?:[^"\\]|\\[abtnvfr"\\]|\\(?!000)[0-3][0-7]{2})*)"'


class Item(NamedTuple):
    value: str
    record: dict[str, Any] | None = None

    @property
    def repo(self) -> str | None:
        """The repository that a piped record names. Pass it to `Caller.at`."""
        repo = self.record.get("repo") if self.record else None
        return repo if isinstance(repo, str) and "\0" not in repo else None


def expand(
    arguments: Iterable[str], field: str, *, types: Collection[str] = (), zero: bool = False
) -> Iterator[Item]:
    """Yield ARGUMENTS, with each `-` replaced by what stdin holds, as it arrives.

    A record gives its FIELD, if it is of one of TYPES (any, by default). One whose FIELD is null
    is passed over. Empty input gives nothing: a caller must not take that for "all".
    """
    for argument in arguments:
        if argument == "-":
            yield from _read(field, types, zero)
        else:
            yield Item(argument)


def text(path: str, most: int) -> str | None:
    """Read a file, or for `-` stdin. Returns None as soon as it proves over MOST bytes."""
    source = "stdin" if path == "-" else path
    try:
        if path == "-":
            data = _stdin().read(most + 1)
        else:
            with open(path, "rb") as file:
                data = file.read(most + 1)
    except OSError as error:
        raise UsageError(f"cannot read {source}: {error.strerror}. Name a text file.") from None
    return None if len(data) > most else files.decode(data, source)


def room_for(characters: int) -> int:
    """The bytes that so many characters can take, with a byte-order mark and a last CRLF."""
    return 4 * (characters + 3)


def _stdin() -> io.BufferedReader:
    if sys.stdin is None:
        raise UsageError("stdin is closed. Pipe something into it, or leave out the `-`.")
    return cast(io.BufferedReader, sys.stdin.buffer)


def _read(field: str, types: Collection[str], zero: bool) -> Iterator[Item]:
    usable = unusable = False
    for number, line in enumerate(_separated() if zero else _lines(), 1):
        if not (bare := line.strip()):
            continue
        if not (usable or unusable) and re.match(_JSON_LIST, bare):
            raise UsageError("stdin is a JSON list. Give one item a line, as `jq -rc '.[]'` does.")
        if (record := _record(bare, number)) is None:
            usable = True
            # Only a path can begin or end with a space.
            yield Item(line if zero else _unquoted(line if field == "path" else bare))
            continue
        value = record.get(field, ())
        if (types and record.get("type") not in tuple(types)) or not _can_be_named(value):
            unusable = True
            continue
        usable = True
        if value is not None:
            yield Item(str(value), record)
    if unusable and not usable:
        wanted = f"{' or '.join(types)} record" if types else "record"
        raise UsageError(f"stdin has no {wanted} with a `{field}`. Pipe such records, or lines.")


def _record(line: str, number: int) -> dict[str, Any] | None:
    """Parse LINE as a record, or return None for a plain line."""
    if line[0] != "{" or not re.match(r'\{\s*(["}]|\Z)', line):
        return None
    try:
        record: dict[str, Any] = json.loads(line)
    except (ValueError, RecursionError):
        raise UsageError(
            f"stdin, line {number}: not one whole JSON object. Give one a line, as `jq -c` does."
        ) from None
    return record


def _can_be_named(value: object) -> bool:
    return "\0" not in value if isinstance(value, str) else value is None or type(value) is int


def _lines() -> Iterator[str]:
    stdin = _stdin()
    encoding = files.encoding_of(stdin.peek(4))
    reader = io.TextIOWrapper(stdin, encoding, errors="surrogateescape")
    try:
        while line := reader.readline(LONGEST_LINE + 1):
            if "\0" in line:
                raise UsageError(
                    "stdin holds NUL bytes. Pass -z if they separate its items; "
                    "if it is UTF-16 without a mark, save it as UTF-8."
                )
            if len(line := line.removesuffix("\n")) > LONGEST_LINE:
                raise _too_long()
            yield re.sub(_COLOUR, "", line) if "\x1b" in line else line.lstrip("\ufeff")
    except UnicodeDecodeError:
        raise UsageError(f"stdin is not whole {encoding.upper()} text. Save it as UTF-8.") from None
    finally:
        # It would close stdin, which a second `-` reads again.
        reader.detach()


def _separated() -> Iterator[str]:
    stdin, item, has_nul = _stdin(), bytearray(), False
    if (encoding := files.encoding_of(stdin.peek(4))) == "utf-8-sig":
        stdin.read(len(codecs.BOM_UTF8))
    elif encoding != "utf-8":
        raise UsageError(f"stdin is {encoding.upper()}, which is full of NULs. Leave out -z.")
    while chunk := stdin.read1(1 << 16):
        *ends, rest = chunk.split(b"\0")
        for end in ends:
            yield os.fsdecode(bytes(item) + end)
            item, has_nul = bytearray(), True
        item += rest
        if len(item) > LONGEST_LINE:
            raise _too_long()
    last = os.fsdecode(bytes(item))
    # Lines, though -z was given. As one name they would match nothing, which reads as "all clear".
    yield from files.lines(last) if last.endswith("\n") and not has_nul else [last]


def _too_long() -> UsageError:
    problem = f"stdin has an item of over {LONGEST_LINE >> 20} MiB. Pipe records, or lines."
    return UsageError(problem, code="too_large")


def _unquoted(line: str) -> str:
    """Undo the C quotes that git puts around an unusual name unless it is given -z."""
    if "\\" in line and re.fullmatch(_C_QUOTED, line):
        raw = codecs.decode(os.fsencode(line[1:-1]), "unicode_escape").encode("latin-1")
        return os.fsdecode(raw)
    return line
