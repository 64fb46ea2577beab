"""Finding secrets in bytes, however they are cut up and in their usual encodings."""

import base64
import json
import os
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote

MASK = b"***"
SHORTEST = 6
"""Anything shorter turns up in ordinary text."""
_SHORTEST_PART = 16


class Secrets:
    def __init__(self, values: Mapping[str, str]) -> None:
        """VALUES gives each secret's name by its value."""
        self._names = {form: name for value, name in values.items() for form in _forms(value)}
        forms = sorted(self._names, key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, forms)) or b"(?!)")
        self.longest = len(forms[0]) if forms else 0

    def __bool__(self) -> bool:
        return bool(self._names)

    def named_in(self, data: bytes) -> set[str]:
        return {name for form, name in self._names.items() if form in data}

    def forms(self, names: set[str]) -> list[bytes]:
        return [form for form, name in self._names.items() if name in names]

    def mask(self, text: str) -> str:
        masked = self._pattern.sub(MASK, text.encode(errors="replace"))
        return masked.decode(errors="replace")

    def split(self, data: bytes) -> tuple[bytes, bytes]:
        """The start of DATA, masked, and its end, which may be the beginning of a secret."""
        cut = next(
            (
                at
                for at in range(max(0, len(data) - self.longest + 1), len(data))
                if self._begins(data[at:])
            ),
            len(data),
        )
        for found in self._pattern.finditer(data):
            if found.start() < cut < found.end():
                cut = found.start()
        return self._pattern.sub(MASK, data[:cut]), data[cut:]

    def _begins(self, data: bytes) -> bool:
        return any(len(form) > len(data) and form.startswith(data) for form in self._names)


class Lines:
    """Turns a stream of chunks into masked lines."""

    LIMIT = 8 << 20

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._held = b""
        self._line = bytearray()

    def feed(self, chunk: bytes) -> Iterator[str]:
        masked, self._held = self._secrets.split(self._held + chunk)
        *ends, rest = masked.split(b"\n")
        for end in ends:
            self._line += end
            yield self._take()
        self._line += rest
        if len(self._line) > self.LIMIT:
            yield self._take()

    def finish(self) -> Iterator[str]:
        rest, self._held = self._line + self._held, b""
        self._line.clear()
        if rest:
            yield from self._secrets.mask(rest.decode(errors="replace")).splitlines()

    def _take(self) -> str:
        line = self._line.decode(errors="replace")
        self._line.clear()
        return line


def _forms(value: str) -> set[bytes]:
    value = value.strip()
    if len(value) < SHORTEST:
        return set()
    raw = os.fsencode(value)
    forms = {raw, json.dumps(value)[1:-1].encode(), quote(raw, safe="").encode()}
    # Inside longer base64, as in a Basic header, it can start at any of three alignments.
    for lead in range(3):
        encoded = base64.b64encode(bytes(lead) + raw)
        forms.add(encoded[(0, 2, 3)[lead] : (lead + len(raw)) * 4 // 3])
    if b"\n" in raw:
        lines = (line.strip() for line in raw.splitlines())
        forms.update(line for line in lines if len(line) >= _SHORTEST_PART and _is_own(line))
    return forms


def _is_own(line: bytes) -> bool:
    """Every key file has these lines, so they tell nothing."""
    return not line.startswith((b"-----", b"b3BlbnNzaC1rZXktdjE"))
