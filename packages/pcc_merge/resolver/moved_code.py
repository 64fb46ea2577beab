"""Carry one side's edits over to code that the other side moved or indented anew."""

import re
from collections.abc import Sequence

from pcc_merge.resolver import by_lines
from pcc_merge.resolver.by_lines import Edit, Lines
from pcc_merge.resolver.hunks import LineMerge, Versions
from pcc_merge.resolver.items import WORD

CONTEXT = 3
# Signs of a literal that spans lines, whose value a new indent would change.
_LONG_LITERAL = re.compile(rb"""\"\"\"|'''|<<[-~<]?["']?[A-Z]|^[^`]*`[^`]*$|^[^"]*"[^"]*$""")


def carried_over(merge: LineMerge, versions: Versions, left: Sequence[int]) -> Versions | None:
    """Return versions in which the side that moved the conflicts LEFT has also made their edits."""
    base, *sides = (text.split(b"\n") for text in versions)
    changes: list[list[Edit]] = [[], []]
    for index in left:
        before, *after = merge.hunks[index]
        options = [
            (editor, found)
            for editor in (0, 1)
            if (
                found := _carry(
                    before, after[editor], after[1 - editor], base, sides[editor], sides[1 - editor]
                )
            )
        ]
        if len(options) != 1:
            return None
        [(editor, (undo, redo))] = options
        changes[editor].append(undo)
        changes[1 - editor] += redo
    ours, theirs = map(by_lines.applied, sides, changes)
    return None if ours is None or theirs is None else Versions(versions.base, ours, theirs)


def _carry(
    before: bytes, after: bytes, rival: bytes, base: Lines, editor: Lines, mover: Lines
) -> tuple[Edit, list[Edit]] | None:
    """Return the edit that takes AFTER from the editor, and those that give it to the mover."""
    old, new = (text.removesuffix(b"\n").split(b"\n") for text in (before, after))
    if not before or not after or [*map(bytes.strip, old)] == [*map(bytes.strip, new)]:
        return None
    edits = by_lines.edits(old, new)
    # Lines that the other side still has here, as they were, did not move.
    stayed = set(rival.split(b"\n"))
    if any(
        stayed.issuperset(old[start:end] or old[start - 1 : end + 1]) for start, end, _ in edits
    ):
        return None
    places = _places(editor, new, exact=True)
    redo = [_moved(edit, old, base, mover) for edit in edits]
    found = [edit for edit in redo if edit]
    if len(places) != 1 or len(found) < len(redo):
        return None
    return (places[0], places[0] + len(new), old), found


def _moved(edit: Edit, old: Lines, base: Lines, mover: Lines) -> Edit | None:
    """Return EDIT of the lines OLD as an edit of the one place where MOVER has those lines."""
    start, end, new = edit
    # A line added at the edge of moved code may belong with it, or where it was.
    has_code = [any(map(bytes.strip, part)) for part in (old[:start], old[start:end], old[end:])]
    grows = len(new) > end - start
    if not (has_code[0] and has_code[2]) and (not has_code[1] or grows):
        return None
    contexts = [(lines, lines) for lines in range(CONTEXT, 0, -1)]
    if has_code[1] and not grows:
        contexts += [(1, 0), (0, 1)]
    for above, below in contexts:
        low = max(0, start - above)
        block = old[low : end + below]
        places = _places(mover, block, exact=False)
        if len(places) == 1 == len(_places(base, block, exact=False)):
            break
    else:
        return None
    at = places[0]
    indented = _reindented(new, block, mover[at : at + len(block)])
    if indented is None or len(WORD.findall(b" ".join(block))) < 2:
        return None
    return at + start - low, at + end - low, indented


def _places(lines: Lines, block: Lines, *, exact: bool) -> list[int]:
    if not exact:
        lines, block = ([line.strip() for line in run] for run in (lines, block))
    starts = (at for at, line in enumerate(lines) if line == block[0])
    return [at for at in starts if lines[at : at + len(block)] == block]


def _reindented(new: Lines, was: Lines, now: Lines) -> Lines | None:
    """Indent NEW as the lines WAS are indented NOW, if they all moved by the same amount."""
    pairs = [(_indent(a), _indent(b)) for a, b in zip(was, now, strict=True) if a.strip()]
    if all(a == b for a, b in pairs):
        return new
    old_margin, new_margin = min(pairs, key=lambda pair: len(pair[0]))
    if any(new_margin + a.removeprefix(old_margin) != b for a, b in pairs):
        return None
    code = [line for line in new if line.strip()]
    if any(not line.startswith(old_margin) or _LONG_LITERAL.search(line) for line in code):
        return None
    return [new_margin + line[len(old_margin) :] if line.strip() else line for line in new]


def _indent(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip())]
