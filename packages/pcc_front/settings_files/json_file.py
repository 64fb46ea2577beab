"""Editing a JSON file that belongs to a person: every byte outside the edit stays as it was."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from pcc_common import config
from pcc_common.errors import UsageError
from pcc_common.system import files

Path = Sequence[str | int]

_BOM = "\ufeff"
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_SPACE = re.compile(r"[ \t\r\n]*")
_decode = json.JSONDecoder().raw_decode


class _Item(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


class JsonFile:
    def __init__(self, path: str) -> None:
        self.path = path
        self.original = files.read(path) or b""
        config.parse_object(self.original, path)
        self.text = files.decode(self.original, path)
        self._encoding = next(
            (e for e in _WIDE if self.original.startswith(_BOM.encode(e))), "utf-8"
        )
        self._marks = self.original.decode(self._encoding).removesuffix(self.text)
        self._newline = "\r\n" if "\r\n" in self.text else "\n"
        indented = re.search(r"\n([ \t]+)\S", self.text)
        self._step = indented[1] if indented else "  "

    @property
    def content(self) -> bytes:
        # Half of a surrogate pair was an escape in the file, and becomes one again.
        return (self._marks + self.text).encode(self._encoding, "backslashreplace")

    def get(self, path: Path) -> Any:
        """Return the value at PATH, or None."""
        item = self._find(path)
        return _decode(self.text, item.value_start)[0] if item else None

    def source(self, path: Path) -> str | None:
        """Return the value at PATH as it is spelled."""
        item = self._find(path)
        return self.text[item.value_start : item.end] if item else None

    def respell(self, path: Path, source: str) -> None:
        item = self._find(path)
        assert item
        self._splice(item.value_start, item.end, source)

    def put(self, path: Path, value: object) -> None:
        """Set the value at PATH, making what holds it. An index past a list's end appends."""
        if not self.text.strip():
            self.text = "{}" + self._newline
        if old := self._find(path):
            self._splice(old.value_start, old.end, self._spell(value, self._indent(old.start)))
            return
        *outer, key = path
        if self.get(outer) is None:
            self.put(outer, [value] if isinstance(key, int) else {key: value})
            return
        holder = self._find(outer)
        assert holder
        if self.text[holder.value_start] != ("[" if isinstance(key, int) else "{"):
            kind = "a list" if isinstance(key, int) else "an object"
            where = ".".join(map(str, outer))
            problem = f"{self.path}: {where} must be {kind}. Fix it, then try again."
            raise UsageError(problem, code="config")
        self._append(holder, "" if isinstance(key, int) else json.dumps(key) + ": ", value)

    def remove(self, path: Path) -> None:
        """Remove PATH. This exactly undoes an append, unless that was to something empty."""
        holder, item = self._find(path[:-1]), self._find(path)
        assert holder and item
        items = self._items(holder.value_start)
        index = items.index(item)
        if index:
            self._splice(items[index - 1].end, item.end, "")
        elif len(items) > 1:
            self._splice(item.start, items[1].start, "")
        else:
            self._splice(holder.value_start + 1, holder.end - 1, "")

    def _append(self, holder: _Item, label: str, value: object) -> None:
        items = self._items(holder.value_start)
        if not items:
            outer = self._newline + self._indent(holder.start)
            spelled = self._spell(value, self._indent(holder.start) + self._step)
            inside = outer + self._step + label + spelled + outer
            self._splice(holder.value_start + 1, holder.end - 1, inside)
            return
        last = items[-1]
        if "\n" in self.text[holder.value_start : items[0].start]:
            indent = self._indent(last.start)
            added = self._newline + indent + label + self._spell(value, indent)
        else:
            added = " " + label + json.dumps(value, ensure_ascii=False)
        self._splice(last.end, last.end, "," + added)

    def _find(self, path: Path) -> _Item | None:
        if not self.text.strip():
            return None
        start = self._skip(0)
        found: _Item | None = _Item("", start, start, len(self.text.rstrip()))
        for key in path:
            # Of two members with one name, every parser takes the last.
            items = self._items(found.value_start) if found else []
            found = next((item for item in reversed(items) if item.key == key), None)
        return found

    def _items(self, opening: int) -> list[_Item]:
        items: list[_Item] = []
        if self.text[opening] not in "{[":
            return items
        at = self._skip(opening + 1)
        while self.text[at] not in "}]":
            start, key = at, len(items)
            if self.text[opening] == "{":
                key, at = _decode(self.text, at)
                at = self._skip(self._skip(at) + 1)
            items.append(_Item(key, start, at, _decode(self.text, at)[1]))
            at = self._skip(items[-1].end)
            if self.text[at] == ",":
                at = self._skip(at + 1)
        return items

    def _skip(self, at: int) -> int:
        space = _SPACE.match(self.text, at)
        return space.end() if space else at

    def _indent(self, at: int) -> str:
        start = self.text.rfind("\n", 0, at) + 1
        return self.text[start : self._skip(start)]

    def _spell(self, value: object, indent: str) -> str:
        spelled = json.dumps(value, indent=self._step, ensure_ascii=False)
        return spelled.replace("\n", self._newline + indent)

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]
