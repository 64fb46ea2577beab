"""Files that are sets of lines: each entry is a line, or a line with its continuations."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from fnmatch import fnmatchcase

from pcc_merge.resolver import numbering
from pcc_merge.resolver.strategies import UnsettledError
from pcc_merge.resolver.text.entries import Entry, Format


class Lines(Format):
    """Lines that are known by their text, or by what KEY's groups match in it."""

    KEY: bytes | None = None
    COMMENTS: tuple[bytes, ...] = (b"#",)

    def parse(self, lines: Sequence[bytes]) -> Entry:
        root = parent = Entry("file", b"")
        gap, start = b"", 0
        while start < len(lines):
            end = start + 1
            if not lines[start].strip():
                gap, start = gap + lines[start], end
                continue
            is_comment = lines[start].lstrip().startswith(self.COMMENTS)
            while not is_comment and end < len(lines) and self.continues(lines, start, end):
                end += 1
            text = b"".join(lines[start:end])
            entry = Entry("comment", text) if is_comment else self.entry(text, parent)
            entry.gap, gap, start = gap, b"", end
            (root if entry.kind == "section" else parent).adopt(entry)
            parent = {"section": entry, "end": root}.get(entry.kind, parent)
        return root

    def continues(self, lines: Sequence[bytes], start: int, at: int) -> bool:
        """Say whether the line AT belongs to the entry that began at START."""
        return False

    def entry(self, text: bytes, parent: Entry) -> Entry:
        found = re.match(self.KEY, text) if self.KEY else None
        return Entry("line", text, found.groups() if found else None)

    def may_become(self, old: Entry, new: Entry) -> bool:
        return old.kind == "comment"

    def flaws(self, root: Entry) -> Iterator[str]:
        for parent in (root, *root.children):
            seen = set()
            for entry in parent.children:
                if entry.key is not None and entry.kind != "section" and entry.key in seen:
                    yield "give one name twice"
                seen.add(entry.key)


class IgnorePatterns(Lines):
    """Patterns whose order counts only where one takes back another with `!`."""

    negates = False

    def parse(self, lines: Sequence[bytes]) -> Entry:
        self.negates |= any(line.startswith(b"!") for line in lines)
        return super().parse(lines)

    def check_additions(self, one: list[Entry], other: list[Entry], old: list[Entry]) -> bool:
        opposed = [
            (a.plain.lstrip(b"!"), b.plain.lstrip(b"!"))
            for a in _lines(one)
            for b in _lines(other)
            if a.plain.startswith(b"!") != b.plain.startswith(b"!")
        ]
        if any(_overlap(*pair, within_folders=False) for pair in opposed):
            raise UnsettledError("One side ignores what the other includes; the later line wins.")
        return bool(opposed)

    def sort_key(self, entry: Entry) -> Sequence[object]:
        return () if self.negates else super().sort_key(entry)

    def flaws(self, root: Entry) -> Iterator[str]:
        return iter(())

    def occurs_once(self, entry: Entry) -> bool:
        return entry.kind != "comment" and not self.negates


class PathRules(Lines):
    """CODEOWNERS and .gitattributes, in which the last rule that matches a path wins."""

    KEY = rb"\s*((?:\\ |\S)+)"

    def entry(self, text: bytes, parent: Entry) -> Entry:
        if text.startswith((b"[", b"^[")):
            return Entry("section", text, text.partition(b"]")[0])
        return super().entry(text, parent)

    def check_additions(self, one: list[Entry], other: list[Entry], old: list[Entry]) -> bool:
        for a, b in (
            (a.plain.split(), b.plain.split()) for a in _lines(one) for b in _lines(other)
        ):
            if a[1:] != b[1:] and _overlap(a[0], b[0], within_folders=True):
                raise UnsettledError("Both sides added rules for some paths; the later one wins.")
        return False

    def sort_key(self, entry: Entry) -> Sequence[object]:
        return ()


class Requirements(Lines):
    def continues(self, lines: Sequence[bytes], start: int, at: int) -> bool:
        return _is_continued(lines[at - 1]) or lines[at].startswith((b"    #", b"  #"))

    def entry(self, text: bytes, parent: Entry) -> Entry:
        found = re.match(rb"(\w[\w.-]*)(?![\w.+-]*:)[^;#\n]*(;[^#\\\n]*)?", text)
        if not found:
            return Entry("line", text)
        name = re.sub(rb"[-_.]+", b"-", found[1].lower())
        return Entry("line", text, (name, b"".join((found[2] or b"").split())))

    def sort_key(self, entry: Entry) -> Sequence[object]:
        return entry.key if isinstance(entry.key, tuple) else [entry.plain]


class Variables(Lines):
    """`.env` files and Java's properties."""

    KEY = rb"\s*(?:export\s+)?((?:\\.|[^\s=:])+)"
    COMMENTS = (b"#", b"!")

    def continues(self, lines: Sequence[bytes], start: int, at: int) -> bool:
        quote = lines[start].partition(b"=")[2][:1]
        is_open = quote in (b'"', b"'") and lines[start].count(quote) == 1
        return _is_continued(lines[at - 1]) or (
            is_open and (at == start + 1 or quote not in lines[at - 1])
        )

    def check_additions(self, one: list[Entry], other: list[Entry], old: list[Entry]) -> bool:
        for run, rest in ((one, other), (other, one)):
            used = {(name,) for entry in rest for name in re.findall(rb"\$\{?(\w+)", entry.text)}
            if any(entry.key in used for entry in run):
                raise UnsettledError("One side sets a variable that the other's lines use.")
        return super().check_additions(one, other, old)


class GoModule(Lines):
    COMMENTS = (b"//",)

    def entry(self, text: bytes, parent: Entry) -> Entry:
        words = text.partition(b"//")[0].split()
        if words[-1] == b"(":
            return Entry("section", text, words[0])
        if words == [b")"]:
            return Entry("end", text, b")")
        if parent.kind == "section":
            words.insert(0, parent.text.split()[0])
        if b"=>" in words:
            return Entry("line", text, tuple(words[: words.index(b"=>")]))
        size = {b"require": 2, b"module": 1, b"go": 1, b"toolchain": 1}.get(words[0])
        return Entry("line", text, tuple(words[:size]))

    def flaws(self, root: Entry) -> Iterator[str]:
        counts = Counter(entry.key for entry in root.descendants() if entry.kind == "line")
        yield from ("name one module twice" for count in counts.values() if count > 1)


class GoChecksums(Lines):
    KEY = rb"(\S+) (\S+)"
    keeps_replacements = True

    def sort_key(self, entry: Entry) -> Sequence[object]:
        module, version, *_ = (*entry.plain.split(), b"")
        number, _, file = version.partition(b"/")
        release, _, pre = number.partition(b"-")
        numbers = [int(part[:18]) for part in re.findall(rb"\d+", release)]
        return [module, numbers, not pre, pre, file]


class JsonLines(Lines):
    """Records that are known by their `id`, unless the file uses one id for several."""

    COMMENTS = ()
    has_ids = True

    def parse(self, lines: Sequence[bytes]) -> Entry:
        root = super().parse(lines)
        ids = [entry.key for entry in root.children if entry.key is not None]
        self.has_ids &= len(ids) == len(set(ids))
        for entry in () if self.has_ids else root.children:
            entry.key = None
        return root

    def entry(self, text: bytes, parent: Entry) -> Entry:
        return Entry("record", text, _id_of(text) if self.has_ids else None)

    def check_additions(self, one: list[Entry], other: list[Entry], old: list[Entry]) -> bool:
        numbering.refuse_shared(*([e.text for e in run] for run in (one, other, old)))
        return False

    def sort_key(self, entry: Entry) -> Sequence[object]:
        return () if entry.key is None else [entry.key]


def _id_of(line: bytes) -> Hashable:
    try:
        record = json.loads(line)
    except ValueError:
        raise UnsettledError("A line of this file is not JSON.") from None
    found = record.get("id", record.get("_id")) if isinstance(record, dict) else None
    return None if found is None else str(found)


def _lines(entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.kind == "line"]


def _is_continued(line: bytes) -> bool:
    return line.rstrip(b"\r\n").endswith(b"\\")


def _overlap(one: bytes, other: bytes, *, within_folders: bool) -> bool:
    """Say whether two patterns in the syntax of .gitignore may match one path."""
    first, second = (pattern.strip(b"/").split(b"/") for pattern in (one, other))
    if all(b"/" in pattern.rstrip(b"/") for pattern in (one, other)):
        for a, b in zip(first, second, strict=False):
            if b"**" in (a, b):
                break
            if not _names_overlap(a, b):
                return False
        return True
    # One of them matches at any depth, and so also inside a folder that the other names.
    pairs = ((one, other), (other, one))
    if within_folders and any(_is_folder(a) and _is_wildcard_name(b) for a, b in pairs):
        return True
    return any(_names_overlap(a, b) for a in first for b in second)


def _is_wildcard_name(pattern: bytes) -> bool:
    return b"/" not in pattern.rstrip(b"/") and b"*" in pattern


def _is_folder(pattern: bytes) -> bool:
    return b"." not in pattern.rpartition(b"/")[2]


def _names_overlap(one: bytes, other: bytes) -> bool:
    if b"*" in one and b"*" in other:
        heads = sorted((name.partition(b"*")[0] for name in (one, other)), key=len)
        tails = sorted((name.rpartition(b"*")[2] for name in (one, other)), key=len)
        return heads[1].startswith(heads[0]) and tails[1].endswith(tails[0])
    return fnmatchcase(one, other) or fnmatchcase(other, one)
