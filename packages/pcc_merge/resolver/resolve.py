"""Merge one file, and report on each place where git conflicts."""

from contextlib import suppress
from typing import NamedTuple

from pcc_merge.resolver import hunks, languages, limits, line_ends
from pcc_merge.resolver.hunks import Labels, LineMerge, Versions
from pcc_merge.resolver.language import Language
from pcc_merge.resolver.settle import Outcome, settle, settled, unsettled
from pcc_merge.resolver.strategies import Strategy, confidence
from pcc_merge.resolver.syntax import Source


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
    order_guessed: bool = False  # both additions are kept, ours first, where order may matter


class Result(NamedTuple):
    content: bytes
    resolved: bool
    conflicts: list[Conflict]
    advice: str | None = None  # for a lock file that is left: how to have it made again

    @property
    def guesses(self) -> list[Conflict]:
        """The conflicts that were settled on a guess about order."""
        return [conflict for conflict in self.conflicts if conflict.order_guessed]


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
    language = _language(path, versions)
    if isinstance(language, str):
        outcomes = [unsettled(language)] * len(lines.hunks)
        symbols: list[str | None] = [None] * len(outcomes)
    elif converted := line_ends.unified(versions):
        result = merge(*converted, path, labels=labels, marker_size=marker_size)
        outcome = settled(result.content, Strategy.FORMATTING)
        return result._replace(conflicts=result.conflicts or [_report(versions, outcome, None, 1)])
    else:
        outcomes, symbols = settle(lines, versions, language), _symbols(lines, language)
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
        for place in zip(lines.hunks, outcomes, symbols, _lines(lines, parts), strict=True)
    ]
    return Result(own if set(texts) == {None} else content, resolved, conflicts)


def without_overlap(content: bytes) -> Conflict:
    """Report on a file that some other merge left in conflict, and that merges cleanly here."""
    outcome = settled(content, Strategy.NEIGHBOURS)
    return _report(Versions(b"", b"", b""), outcome, None, 1)._replace(kind="both_modified")


def _language(path: str, versions: Versions) -> Language | str:
    """Return the language to merge in, or the reason why there is none."""
    language = languages.for_path(path)
    if not language:
        return "Files of this type are merged by lines only."
    return next(filter(None, (limits.excess(text, language) for text in versions)), language)


def _lines(lines: LineMerge, parts: list[bytes]) -> list[int]:
    numbers, line = [], 1
    for clean, part in zip(lines.clean, parts, strict=False):
        line += clean.count(b"\n")
        numbers.append(line)
        line += part.count(b"\n")
    return numbers


def _symbols(lines: LineMerge, language: Language) -> list[str | None]:
    texts = [hunk.ours or hunk.theirs for hunk in lines.hunks]
    symbols: list[str | None] = [None] * len(texts)
    with suppress(limits.TooLargeError):
        root = Source(lines.filled(texts), language).root
        for index, (start, end) in enumerate(lines.spans(texts)):
            replaces = bool(lines.hunks[index].base.strip())
            names = [
                node.names[0].partition(b"(")[0].decode(errors="replace")
                for node in root.path_to(end - len(texts[index].lstrip()))
                # What both sides added is not inside the definition that ours begins with.
                if node.type in language.scopes and node.names and (replaces or node.start < start)
            ]
            symbols[index] = ".".join(names) or None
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
        order_guessed=outcome.strategy is Strategy.STATEMENTS,
    )
