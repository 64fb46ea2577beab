"""Files of named blocks whose inner lines are indented: INI files and Makefiles."""

import re
from collections.abc import Sequence

from pcc_merge.resolver import by_lines
from pcc_merge.resolver.strategies import UnsettledError
from pcc_merge.resolver.text.entries import Entry
from pcc_merge.resolver.text.line_sets import Lines

_ASSIGNMENT = re.compile(rb"(?:export |override )?([\w.-]+)[ \t]*[:?+!]*=")
_RULE = re.compile(rb"([^\s:#=][^:#=\n]*):")
_OPENS = (b"ifeq", b"ifneq", b"ifdef", b"ifndef", b"define ")


class Ini(Lines):
    KEY = rb"\s*([^=:\n]*?)\s*[=:\n]"
    COMMENTS = (b"#", b";")

    def continues(self, lines: Sequence[bytes], start: int, at: int) -> bool:
        first, line = lines[start], lines[at]
        is_key = not first.startswith((b"[", b" ", b"\t"))
        return is_key and line[:1] in b" \t" and bool(line.strip())

    def entry(self, text: bytes, parent: Entry) -> Entry:
        if text.startswith(b"["):
            return Entry("section", text, text.strip())
        return super().entry(text, parent)

    def merge_text(self, base: Entry, ours: Entry, theirs: Entry) -> bytes:
        merged = by_lines.apart(base.text, ours.text, theirs.text)
        return merged or super().merge_text(base, ours, theirs)


class Makefile(Lines):
    """Rules and variables. A conditional is one entry."""

    def continues(self, lines: Sequence[bytes], start: int, at: int) -> bool:
        if lines[start].startswith(_OPENS):
            heads = [line.lstrip(b" ") for line in lines[start:at]]
            closed = sum(head.startswith((b"endif", b"endef")) for head in heads)
            return sum(head.startswith(_OPENS) for head in heads) > closed
        if lines[at - 1].rstrip(b"\r\n").endswith(b"\\"):
            return True
        # Comments and blank lines do not end a recipe.
        later = (lines[n] for n in range(at, len(lines)))
        following = next((line for line in later if line.strip() and line[:1] != b"#"), b"")
        return following.startswith(b"\t")

    def entry(self, text: bytes, parent: Entry) -> Entry:
        if found := _ASSIGNMENT.match(text):
            return Entry("variable", text, found[1])
        if text.startswith(b".PHONY"):
            return Entry("comment", text)
        found = _RULE.match(text)
        return Entry("code", text, found[1].strip() if found else None)

    def merge_text(self, base: Entry, ours: Entry, theirs: Entry) -> bytes:
        merged = by_lines.apart(base.text, ours.text, theirs.text)
        return merged or super().merge_text(base, ours, theirs)

    def check_additions(self, one: list[Entry], other: list[Entry], old: list[Entry]) -> bool:
        for run, rest in ((one, other), (other, one)):
            used = b"".join(entry.text for entry in rest)
            for entry in run:
                assigns = isinstance(entry.key, bytes) and entry.kind == "variable"
                if assigns and b"(%s)" % entry.key in used:
                    raise UnsettledError("One side sets a variable that the other's lines use.")
        has_goal = any(entry.kind == "code" and entry.key for entry in old)
        return not has_goal or any(e.kind == "code" and e.key is None for e in one + other)

    def sort_key(self, entry: Entry) -> Sequence[object]:
        return ()
