"""How changelogs and other documents are merged."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pcc_merge.resolver import by_lines
from pcc_merge.resolver.strategies import Strategy, UnsettledError
from pcc_merge.resolver.text import aligned_tables, headings, outline
from pcc_merge.resolver.text.entries import Entry, Format, similarity

PROSE = ("paragraph", "code")
_NUMBER = re.compile(rb"[#\s]*(?:step )?(\d{1,9}(?:\.\d{1,9})*)[.):]? ", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    rb"\W*(?:_?(?:n/a|none|nothing|tbd|todo|no (?:\w+ )?changes)"
    rb"(?: here)?(?: yet| so far)?)?[\W_]*",
    re.IGNORECASE,
)


class Document(Format):
    strategy = Strategy.NOTES

    def __init__(self, markup: str, *, is_changelog: bool, is_list: bool = False) -> None:
        self.reader = outline.Reader(markup, is_changelog=is_changelog, is_list=is_list)
        self.is_changelog = is_changelog
        self.oldest_first: bool | None = None

    def parse(self, lines: Sequence[bytes]) -> Entry:
        root = self.reader.read(lines)
        releases = [
            entry.key
            for entry in root.descendants()
            if entry.kind == "heading" and isinstance(entry.key, tuple)
        ]
        if self.oldest_first is None and len(releases) > 1:
            rises = sum(one < other for one, other in pairwise(releases))
            self.oldest_first = 2 * rises >= len(releases)
        return root

    def second_reading(self) -> Format | None:
        """Read the sections as one list, for a side may have changed the levels of headings."""
        if self.is_changelog:
            return None
        flat = Document(self.reader.markup, is_changelog=False, is_list=self.reader.is_list)
        flat.reader.nests_sections = False
        return flat

    def tidied(self, content: bytes, result: Entry, ours: Entry, theirs: Entry) -> bytes:
        return aligned_tables.realigned(content, result, ours, theirs)

    def occurs_once(self, entry: Entry) -> bool:
        if entry.kind == "heading":
            return self.reader.nests_sections
        return entry.kind not in (*PROSE, "table")

    def may_become(self, old: Entry, new: Entry) -> bool:
        # What was added to the unreleased changes is not part of a release made meanwhile.
        was, now = (headings.recency(entry.key) for entry in (old, new))
        if old.kind == "heading" and (was or now):
            return bool(was and now) and headings.UNRELEASED not in (old.key, new.key)
        return old.kind not in ("link", "footer") and old.key not in headings.CATEGORIES

    def outlives_removal(self, entry: Entry) -> bool:
        return entry.kind == "heading" and _is_unreleased(entry)

    def is_placeholder(self, entry: Entry) -> bool:
        return self.is_changelog and bool(_PLACEHOLDER.fullmatch(entry.whole))

    def merge_text(self, base: Entry, ours: Entry, theirs: Entry) -> bytes:
        texts = base.text, ours.text, theirs.text
        if base.kind == "code":
            merged = by_lines.example(*texts)
        else:
            merged = by_lines.paragraph(*texts) if base.kind in ("paragraph", "item") else None
        if merged is None:
            raise UnsettledError("Both sides rewrote the same text.")
        return merged

    def check_additions(self, one: list[Entry], other: list[Entry], old: list[Entry]) -> bool:
        numbers = [{*filter(None, map(_number, run))} for run in (one, other)]
        # Markdown counts for itself in a list whose items all have the same number.
        repeats = Counter(_number(entry) for entry in old)
        if any(repeats[number] < 2 for number in numbers[0] & numbers[1]):
            raise UnsettledError("Both sides added an entry with the same number.")
        if not self.reader.nests_sections and any(e.kind == "heading" for e in one + other):
            raise UnsettledError("Both sides added sections, and their levels have changed.")
        prose = [[entry for entry in run if entry.kind in PROSE] for run in (one, other)]
        if all(prose):
            is_first = not old and not _is_unreleased(one[0])
            if is_first or any(similarity(a, b) >= 0.4 for a in prose[0] for b in prose[1]):
                raise UnsettledError("Both sides wrote different text for the same place.")
            return True
        return False

    def check_orphan(self, entry: Entry) -> None:
        needs_place = entry.kind == "heading" and not self.reader.nests_sections
        if needs_place or (entry.kind in PROSE and not self.is_changelog):
            raise UnsettledError("One side added to text that the other removed or rewrote.")

    def rank(self, entry: Entry) -> tuple[int, ...]:
        if entry.kind not in ("heading", "footer"):
            return (0,)
        group = (1, -entry.level) if entry.kind == "heading" else (2, 0)
        if release := headings.recency(entry.key):
            return *group, 0, *(number if self.oldest_first else -number for number in release)
        known = entry.key in headings.CATEGORIES
        return *group, 1, headings.CATEGORIES.index(entry.key) if known else 0

    def sort_key(self, entry: Entry) -> Sequence[object]:
        is_news = self.is_changelog and entry.kind == "item"
        return () if is_news or entry.kind in (*PROSE, "heading") else super().sort_key(entry)

    def flaws(self, root: Entry) -> Iterator[str]:
        for parent in (root, *root.descendants()):
            if parent.kind == "table":
                columns = _columns(parent)
                ragged = [row for row in parent.children if _columns(row) != columns]
                yield from ("leave a row with other columns than its table" for _ in ragged)
            for one, other in pairwise(parent.children):
                first, second = _number(one), _number(other)
                if one.kind == other.kind and first and second and second <= first != (1,):
                    yield "number entries out of order"
        links = Counter(e.key for e in root.descendants() if e.kind in ("link", "footer"))
        yield from ("define a link twice" for count in links.values() if count > 1)


def _is_unreleased(entry: Entry | None) -> bool:
    while entry and entry.key != headings.UNRELEASED:
        entry = entry.parent
    return entry is not None


def _number(entry: Entry) -> tuple[int, ...] | None:
    """Return the number of a numbered item or heading."""
    if entry.kind not in ("item", "heading") or headings.recency(entry.key):
        return None
    found = _NUMBER.match(entry.text)
    return tuple(map(int, found[1].split(b"."))) if found else None


def _columns(entry: Entry) -> int:
    line = entry.text.strip().partition(b"\n")[0].strip(b"|\r")
    if line.startswith(b"+-"):
        return line.count(b"+") - 2
    return len(aligned_tables.CELL_BORDER.findall(line))
