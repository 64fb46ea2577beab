"""Read Markdown, reStructuredText or plain text as headings, lists, tables and paragraphs."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from pcc_merge.resolver.text import headings
from pcc_merge.resolver.text.entries import Entry

MARKDOWN, RST, PLAIN = "markdown", "rst", "plain"
BULLET = re.compile(rb"[ \t]*(?:[-*+]|\xe2\x80\xa2|(\d{1,9})[.)]|#\.)[ \t]+\S")
_HASHES = re.compile(rb"(#{1,6}|={1,6})[ \t]+\S")
_RULE = re.compile(rb"""([-=~^"'`#*+_.:])\1{2,}\s*$""")
_FENCE = re.compile(rb"[ \t]*(```+|~~~+)[^`]*$")
_LINK = re.compile(rb"\[([^\]]+)\]:[ \t]|\.\. (_[^:]+):[ \t]+\S")
_DELIMITER = re.compile(rb"(?=.*\|)[ \t|]*:?-[-:| \t]*\s*$")
_BORDER = re.compile(rb"[ \t]*\+[-=+]+\+\s*$")
_COLUMNS = re.compile(rb"[ \t]*=+(?: +=+)+\s*$")
_LIST_ROW = re.compile(rb"[ \t]*\* +- ")
_LABEL = re.compile(rb"(?:[A-Z][\w ]{2,30}:|\*\*[\w :]{3,30}\*\*:?)\s*$")
_INDEX = re.compile(rb"[ \t]*(?:\.\. (?:toctree|autosummary)::|```+\{toctree\})")
LABEL_LEVEL = 20


class Reader:
    """Reads the versions of one file, so that a style of heading has one level in them all."""

    def __init__(self, markup: str, *, is_changelog: bool, is_list: bool) -> None:
        self.markup = markup
        self.is_changelog = is_changelog
        self.is_list = is_list  # each line is an entry, as in AUTHORS
        self.styles = [b"=", b"-"] if markup == MARKDOWN else []
        self.nests_sections = True
        self.release_level = 0
        self.lines: Sequence[bytes] = ()

    def read(self, lines: Sequence[bytes]) -> Entry:
        self.lines = lines
        root = Entry("file", b"")
        path, at, gap = [root], 0, b""
        footer = self._footer()
        while at < len(lines):
            if not lines[at].strip():
                at, gap = at + 1, gap + lines[at]
                continue
            entry = self._entry(at, path)
            entry.gap, gap = gap, b""
            if at >= footer:
                entry.kind, path = "footer", [root]
            while len(path) > 1 and not self._holds(path[-1], entry):
                path.pop()
            path[-1].adopt(entry)
            path.append(entry)
            at += entry.text.count(b"\n") + sum(e.text.count(b"\n") for e in entry.children)
        return root

    def _footer(self) -> int:
        """Return where the links at the end begin, which belong to no section."""
        at = len(self.lines)
        while at and (not self.lines[at - 1].strip() or _LINK.match(self.lines[at - 1])):
            at -= 1
        return at

    def _holds(self, outer: Entry, entry: Entry) -> bool:
        if outer.kind == "heading":
            return entry.kind != "heading" or (self.nests_sections and entry.level > outer.level)
        nests = outer.kind == "item" or (outer.kind == "paragraph" and self.markup != MARKDOWN)
        return nests and entry.kind != "heading" and entry.level > outer.level

    def _entry(self, at: int, path: list[Entry]) -> Entry:
        line = self.lines[at]
        indent = _indent(line)
        if end := self._verbatim_end(at):
            return Entry("code", self._text(at, end), level=indent)
        if heading := self._heading(at):
            return self._placed_heading(heading, path)
        if table := self._table(at):
            return table
        if found := _LINK.match(line):
            return Entry("link", line, headings.key(found[1] or found[2], in_changelog=True))
        if self.markup == RST and _LIST_ROW.match(line):
            end = self._until(at, lambda n: _indent(self.lines[n]) <= indent)
            return Entry("row", self._text(at, end), line.strip(), indent)
        listed = any(_INDEX.match(outer.text) and outer.level < indent for outer in path)
        if listed or _INDEX.match(line) or (self.is_list and not BULLET.match(line)):
            return Entry("paragraph" if _INDEX.match(line) else "line", line, level=indent)
        kind = "item" if BULLET.match(line) else "paragraph"
        return Entry(kind, self._text(at, self._until(at, self._begins_entry)), level=indent)

    def _text(self, start: int, end: int) -> bytes:
        return b"".join(self.lines[start:end])

    def _until(self, at: int, stops: Callable[[int], bool]) -> int:
        """Return the first line after AT that is blank, or for which STOPS is true."""
        following = range(at + 1, len(self.lines))
        return next((n for n in following if not self.lines[n].strip() or stops(n)), following.stop)

    def _begins_entry(self, at: int) -> bool:
        line = self.lines[at]
        if BULLET.match(line) or _LINK.match(line) or self._has_header(at):
            return True
        return bool(self._heading(at) or (self.markup != RST and _FENCE.match(line)))

    def _verbatim_end(self, at: int) -> int | None:
        """Return the end of the code block, comment or front matter that begins at AT."""
        line = self.lines[at]
        if self.markup == RST or (self.markup == PLAIN and line.startswith(b"~")):
            return None
        if found := _FENCE.match(line):
            closer, first = found[1], at + 1
        elif line.startswith(b"<!--"):
            closer, first = b"-->", at
        elif at == 0 and line.strip() in (b"---", b"+++"):
            closer, first = line.strip(), 1
        else:
            return None
        rest = range(first, len(self.lines))
        closes = bytes.endswith if first == at else bytes.startswith
        return next((n + 1 for n in rest if closes(self.lines[n].strip(), closer)), rest.stop)

    def _heading(self, at: int) -> Entry | None:
        line, second, third = (*self.lines[at : at + 3], b"", b"")[:3]
        if self.markup != RST and (found := _HASHES.match(line)):
            return self._titled(line, line, len(found[1]))
        if self.markup != MARKDOWN and _RULE.match(line) and third.strip() == line.strip():
            return self._titled(line + second + third, second, self._level(line[:1] * 2))
        if line[:1].isspace() or BULLET.match(line) or _RULE.match(line):
            return None
        if _RULE.match(second) and (self.markup != MARKDOWN or second[:1] in b"=-"):
            return self._titled(line + second, line, self._level(second[:1]))
        if not self.is_changelog:
            return None
        if self.markup == PLAIN and headings.recency(headings.key(line, in_changelog=True)):
            return self._titled(line, line, LABEL_LEVEL - 1)
        return self._titled(line, line, LABEL_LEVEL) if _LABEL.match(line) else None

    def _level(self, style: bytes) -> int:
        if style not in self.styles:
            self.styles.append(style)
        return self.styles.index(style) + 1

    def _titled(self, text: bytes, title: bytes, level: int) -> Entry:
        return Entry("heading", text, headings.key(title, in_changelog=self.is_changelog), level)

    def _placed_heading(self, heading: Entry, path: list[Entry]) -> Entry:
        """Give all releases one level, and their categories a deeper one, however marked."""
        if self.is_changelog and headings.recency(heading.key):
            heading.level = self.release_level = self.release_level or heading.level
        elif heading.key in headings.CATEGORIES and any(
            outer.kind == "heading" and headings.recency(outer.key) for outer in path
        ):
            heading.level = max(heading.level, self.release_level + 1)
        return heading

    def _has_header(self, at: int) -> bool:
        following = b"".join(self.lines[at + 1 : at + 2])
        return b"|" in self.lines[at] and bool(_DELIMITER.match(following))

    def _table(self, at: int) -> Entry | None:
        lines = self.lines
        if _BORDER.match(lines[at]):
            end = self._until(at, lambda n: False)
            cuts = [n + 1 for n in range(at, end) if _BORDER.match(lines[n]) or n + 1 == end]
        elif _COLUMNS.match(lines[at]):
            cuts = [*range(at + 1, self._until(at, lambda n: False) + 1)]
        elif self._has_header(at):
            cuts = [*range(at + 2, self._until(at + 1, lambda n: b"|" not in lines[n]) + 1)]
        else:
            return None
        table = Entry("table", self._text(at, cuts[0]), level=_indent(lines[at]))
        rows = [self._text(start, end) for start, end in pairwise(cuts)]
        firsts = [re.split(rb"\||  ", row.strip(b"| \t"))[0].strip() for row in rows]
        counts = Counter(firsts)
        for row, first in zip(rows, firsts, strict=True):
            table.adopt(Entry("row", row, first if first and counts[first] == 1 else None))
        return table


def _indent(line: bytes) -> int:
    line = line.expandtabs(4)
    return len(line) - len(line.lstrip())
