"""Merge one file, and report on each place where git conflicts."""

from typing import NamedTuple

from pcc_merge.resolver import hunks, languages
from pcc_merge.resolver.hunks import Labels, LineMerge, Versions
from pcc_merge.resolver.language import Language
from pcc_merge.resolver.settle import Outcome, settle, unsettled
from pcc_merge.resolver.strategies import Strategy, confidence
from pcc_merge.resolver.syntax import Source

MAX_BYTES = 1 << 20


class Conflict(NamedTuple):
    """One place where git conflicts. Bytes that are not UTF-8 are replaced in its texts."""

    kind: str  # both_added, both_modified, modify_delete or binary
    symbol: str | None  # the enclosing function or class, as `Class.method`
    line: int  # where it starts in the result, from 1
    resolved: bool
    strategy: str
    explanation: str
    confidence: float
    base: str
    ours: str
    theirs: str
    preview: str | None  # what takes its place, if it is resolved


class Result(NamedTuple):
    content: bytes
    resolved: bool
    conflicts: list[Conflict]


def merge(
    base: bytes,
    ours: bytes,
    theirs: bytes,
    path: str,
    *,
    labels: Labels = ("base", "ours", "theirs"),
    marker_size: int = 7,
) -> Result:
    """Merge three versions of PATH, whose name tells the language. LABELS are in their order."""
    versions = Versions(base, ours, theirs)
    if base in (ours, theirs) or ours == theirs:
        return Result(theirs if base == ours else ours, True, [])
    if any(map(hunks.is_binary, versions)):
        reason = "Both sides changed a binary file."
        conflict = Conflict("binary", None, 1, False, "manual", reason, 0.0, "", "", "", None)
        return Result(ours, False, [conflict])
    lines = hunks.line_merge(versions)
    if not lines.hunks:
        return Result(lines.clean[0], True, [])
    language = languages.for_path(path) if max(map(len, versions)) <= MAX_BYTES else None
    outcomes = _settle(lines, versions, language)
    texts = [outcome.text for outcome in outcomes]
    resolved = None not in texts
    own = b"" if resolved else hunks.git_merge(versions, labels, marker_size)
    newline = b"\r\n" if ours.partition(b"\n")[0].endswith(b"\r") else b"\n"
    # git's own result shows whether the user's merge.conflictStyle asks for the base.
    with_base = b"\n" + b"|" * marker_size + b" " in own
    parts = [
        hunks.marked(hunk, labels, marker_size, newline, with_base=with_base)
        if text is None
        else text
        for hunk, text in zip(lines.hunks, texts, strict=True)
    ]
    content = lines.filled(parts)
    conflicts = [
        _report(*place)
        for place in zip(
            lines.hunks, outcomes, _symbols(lines, language), _lines(lines, parts), strict=True
        )
    ]
    return Result(own if set(texts) == {None} else content, resolved, conflicts)


def _settle(lines: LineMerge, versions: Versions, language: Language | None) -> list[Outcome]:
    if language:
        try:
            return settle(lines, versions, language)
        except RecursionError:
            reason = "The code is nested too deeply to merge by its syntax."
    elif max(map(len, versions)) > MAX_BYTES:
        reason = f"Files over {MAX_BYTES >> 20} MiB are merged by lines only."
    else:
        reason = "Files of this type are merged by lines only."
    return [unsettled(reason)] * len(lines.hunks)


def _lines(lines: LineMerge, parts: list[bytes]) -> list[int]:
    numbers, line = [], 1
    for clean, part in zip(lines.clean, parts, strict=False):
        line += clean.count(b"\n")
        numbers.append(line)
        line += part.count(b"\n")
    return numbers


def _symbols(lines: LineMerge, language: Language | None) -> list[str | None]:
    if not language:
        return [None] * len(lines.hunks)
    texts = [hunk.ours or hunk.theirs for hunk in lines.hunks]
    root = Source(lines.filled(texts), language).root
    symbols = []
    for hunk, text, (start, end) in zip(lines.hunks, texts, lines.spans(texts), strict=True):
        first = end - len(text.lstrip())
        names = [
            node.names[0].partition(b"(")[0].decode(errors="replace")
            for node in root.path_to(first)
            # What both sides added is not inside the definition that ours begins with.
            if node.type in language.scopes and node.names and (hunk.base or node.start < start)
        ]
        symbols.append(".".join(names) or None)
    return symbols


def _report(hunk: Versions, outcome: Outcome, symbol: str | None, line: int) -> Conflict:
    base, ours, theirs = (text.decode(errors="replace") for text in hunk)
    if not base.strip():
        kind = "both_added"
    else:
        kind = "both_modified" if ours.strip() and theirs.strip() else "modify_delete"
    return Conflict(
        kind=kind,
        symbol=symbol,
        line=line,
        resolved=outcome.strategy is not Strategy.MANUAL,
        strategy=outcome.strategy.value,
        explanation=outcome.explanation,
        confidence=confidence(outcome.strategy),
        base=base,
        ours=ours,
        theirs=theirs,
        preview=None if outcome.text is None else outcome.text.decode(errors="replace"),
    )
