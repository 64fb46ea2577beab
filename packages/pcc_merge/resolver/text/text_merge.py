"""Merge three versions of a text by its entries, and write the result out."""

import re
from collections import Counter
from contextlib import suppress
from itertools import pairwise

from pcc_merge.resolver.hunks import Versions
from pcc_merge.resolver.outcomes import Merged
from pcc_merge.resolver.spacing import changed
from pcc_merge.resolver.strategies import UnsettledError
from pcc_merge.resolver.syntax import BOM
from pcc_merge.resolver.text.entries import Entry, Format, Slot
from pcc_merge.resolver.text.entry_merge import ListMerge

# Two entries of one of these kinds need no blank line between them.
TIGHT = ("item", "row", "line", "link", "record")


def merge(versions: Versions, rules: Format) -> Merged:
    try:
        return _merge(versions, rules)
    except UnsettledError:
        if simpler := rules.second_reading():
            with suppress(UnsettledError):
                return _merge(versions, simpler)
        raise


def _merge(versions: Versions, rules: Format) -> Merged:
    newline = b"\r\n" if any(b"\r\n" in text[:4096] for text in versions[1:]) else b"\n"
    roots = [_parse(text, newline, rules) for text in versions]
    placed = [*ListMerge(Slot(*roots), rules).placed()]
    usual = _usual_gaps(roots[1:])
    content = bytearray(changed(*(BOM * text.startswith(BOM) for text in versions)))
    guesses = []
    previous = None
    for slot, text, order_guessed in placed:
        content += _gap(previous, slot, usual, newline)
        if order_guessed:
            guesses.append(len(content))
        content += text
        previous = slot
    result = _parse(bytes(content), newline, rules)
    _require_no_new_flaw(result, roots, rules)
    merged = rules.tidied(bytes(content), result, *roots[1:])
    ending = changed(*map(_ending, versions)) if placed else b""
    return Merged(merged.removesuffix(b"\n").removesuffix(b"\r") + ending, rules.strategy, guesses)


def _parse(text: bytes, newline: bytes, rules: Format) -> Entry:
    text = text.removeprefix(BOM)
    root = rules.parse(re.findall(rb".*\n", text if text.endswith(b"\n") else text + newline))
    root.link()
    return root


def _ending(text: bytes) -> bytes:
    """Return the last line's end, and the blank lines after it."""
    return text[len(text.rstrip()) :].lstrip(b" \t")


def _require_no_new_flaw(result: Entry, roots: list[Entry], rules: Format) -> None:
    if flaws := Counter(rules.flaws(result)):
        for flaw in flaws - (Counter(rules.flaws(roots[1])) | Counter(rules.flaws(roots[2]))):
            raise UnsettledError(f"Put together, the changes would {flaw}.")
    now, was, *sides = (Counter(e.plain for e in root.descendants()) for root in (result, *roots))
    for one, other in (sides, sides[::-1]):
        for text in was.keys() - one.keys():
            if now[text] and other[text] <= was[text] and not _is_container(result, text):
                raise UnsettledError("One side moved what the other changed or removed.")


def _is_container(root: Entry, text: bytes) -> bool:
    return any(entry.plain == text and entry.kind == "heading" for entry in root.descendants())


def _usual_gaps(roots: list[Entry]) -> dict[tuple[str, str], bytes]:
    """Return the commonest blank lines between each two kinds of entry."""
    counts = Counter(
        (one.kind, other.kind, other.gap)
        for root in roots
        for one, other in pairwise(root.descendants())
    )
    return {(one, other): gap for (one, other, gap), _ in reversed(counts.most_common())}


def _gap(
    left: Slot | None, right: Slot, usual: dict[tuple[str, str], bytes], newline: bytes
) -> bytes:
    """Return the blank lines to put between two entries."""
    if left is None:
        return next((entry.gap for entry in right[1:] if entry and not entry.previous), b"")
    base, ours, theirs = (
        b.gap if a and b and a.next is b else None for a, b in zip(left, right, strict=True)
    )
    if ours is not None and theirs is not None:
        return changed(base, ours, theirs)
    if ours is not None or theirs is not None:
        return ours or theirs or b""
    one, other = left.entry, right.entry
    known = [other.gap] if other.previous and other.previous.kind == one.kind else []
    known += [one.next.gap] if one.next and one.next.kind == other.kind else []
    if known:
        return min(known, key=len) if other.kind in TIGHT else next(filter(None, known), b"")
    if other.kind in ("comment", "end", "section") and other.previous:
        return other.gap
    tight = other.kind in TIGHT and one.kind in (other.kind, "table", "comment", "section")
    return usual.get((one.kind, other.kind), b"" if tight else newline)
