"""Merge one file, and report on each place where git conflicts."""

import json
import os
import shlex
from contextlib import suppress
from typing import NamedTuple

from pcc_merge.resolver import formats, hunks, languages, limits, line_ends, lost_tokens
from pcc_merge.resolver.hunks import Labels, LineMerge, Versions
from pcc_merge.resolver.language import Language
from pcc_merge.resolver.outcomes import Merged, Outcome, nearest_spans, settled, unsettled
from pcc_merge.resolver.settle import require_sound, settle
from pcc_merge.resolver.strategies import Strategy, UnsettledError, confidence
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
        return Result(ours, False, [conflict], _advice(path))
    lines = hunks.line_merge(versions)
    if not lines.hunks:
        return Result(lines.clean[0], True, [])
    language = None if _advice(path) else languages.for_path(path)
    if (language or formats.for_path(path)) and (converted := line_ends.unified(versions)):
        result = merge(*converted, path, labels=labels, marker_size=marker_size)
        outcome = settled(result.content, Strategy.FORMATTING)
        return result._replace(conflicts=result.conflicts or [_report(versions, outcome, None, 1)])
    symbols: list[str | None] = [None] * len(lines.hunks)
    try:
        if language:
            limits.require_within(versions, language)
            symbols = _symbols(lines, language)
            found = _by_syntax(lines, versions, language)
        else:
            found = _by_format(versions, path)
        _require_nothing_lost(found, lines, versions)
    except (UnsettledError, RecursionError) as error:
        why = str(error) if isinstance(error, UnsettledError) else limits.TOO_DEEP
        found = [unsettled(" ".join(filter(None, [why, _advice(path)])))] * len(lines.hunks)
    if isinstance(found, Merged):
        return _whole(found, lines, symbols)
    outcomes = found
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
    return Result(own if set(texts) == {None} else content, resolved, conflicts, _advice(path))


def without_overlap(content: bytes) -> Conflict:
    """Report on a file that some other merge left in conflict, and that merges cleanly here."""
    outcome = settled(content, Strategy.NEIGHBOURS)
    return _report(Versions(b"", b"", b""), outcome, None, 1)._replace(kind="both_modified")


def _advice(path: str) -> str | None:
    """Say how to have PATH made again, if it is a lock file."""
    folder, name = os.path.split(path)
    if name not in formats.LOCK_FILES:
        return None
    command = formats.LOCK_FILES[name]
    if folder and not os.path.isabs(folder):
        name, command = path, f"cd {shlex.quote(folder)} && {command}"
    return f"To have it made again, set land.regenerate to {json.dumps({name: command})}."


def _by_format(versions: Versions, path: str) -> Merged:
    name = os.path.basename(path)
    rules = formats.for_path(path)
    if name not in formats.LOCK_FILES and not rules:
        raise UnsettledError("Files of this type are merged by lines only.")
    if max(map(len, versions)) > limits.MAX_TEXT_BYTES:
        size = limits.MAX_TEXT_BYTES >> 20
        raise UnsettledError(f"Files over {size} MiB are merged by lines only.")
    if rules:
        from pcc_merge.resolver.text import text_merge

        return text_merge.merge(versions, rules)
    from pcc_merge.resolver.lockfiles import lock_merge

    return lock_merge.merge(versions, name)


def _by_syntax(lines: LineMerge, versions: Versions, language: Language) -> list[Outcome] | Merged:
    """Settle the conflicts where they are; failing that, follow code that a side moved."""
    outcomes = settle(lines, versions, language)
    left = [index for index, outcome in enumerate(outcomes) if outcome.text is None]
    if not left:
        return _rewrapped(outcomes, lines, versions, language)
    from pcc_merge.resolver import moved_code

    with suppress(UnsettledError):
        if carried := moved_code.carried_over(lines, versions, left):
            rest = hunks.line_merge(carried)
            others = settle(rest, carried, language) if rest.hunks else []
            texts = [outcome.text for outcome in others if outcome.text is not None]
            if len(texts) == len(others):
                content = rest.filled(texts)
                require_sound(content, versions, language)
                return Merged(content, Strategy.MOVED, _guesses(others, rest))
    return outcomes


def _rewrapped(
    outcomes: list[Outcome], lines: LineMerge, versions: Versions, language: Language
) -> list[Outcome] | Merged:
    """Wrap the imports that the merge made too long, which can reach beyond the conflicts."""
    content = lines.filled([outcome.text or b"" for outcome in outcomes])
    wrapped = language.rewraps(content, versions[1:])
    if wrapped == content:
        return outcomes
    strategy = max(Strategy.IMPORTS, *(o.strategy for o in outcomes), key=[*Strategy].index)
    return Merged(wrapped, strategy, _guesses(outcomes, lines))


def _guesses(outcomes: list[Outcome], lines: LineMerge) -> list[int]:
    spans = zip(lines.spans([outcome.text or b"" for outcome in outcomes]), outcomes, strict=True)
    return [start for (start, _), outcome in spans if outcome.order_guessed]


def _require_nothing_lost(
    found: list[Outcome] | Merged, lines: LineMerge, versions: Versions
) -> None:
    if isinstance(found, Merged):
        lost_tokens.require_none(found.content, versions)
        return
    texts = [outcome.text for outcome in found if outcome.text is not None]
    if len(texts) == len(found):
        lost_tokens.require_none(lines.filled(texts), versions)
    elif texts:
        done = [h for h, o in zip(lines.hunks, found, strict=True) if o.text is not None]
        sides = (b"\n".join(side) for side in zip(*done, strict=True))
        lost_tokens.require_none(b"\n".join(texts), Versions(*sides))


def _whole(merged: Merged, lines: LineMerge, symbols: list[str | None]) -> Result:
    """Report on each of git's conflicts in a file that was merged whole."""
    content = merged.content
    spans = nearest_spans(content, lines.clean)
    guessed = {
        min(spans, key=lambda span: max(span[0] - offset, offset + 1 - span[1]))
        for offset in merged.guesses
    }
    conflicts = []
    for hunk, (start, end), symbol in zip(lines.hunks, spans, symbols, strict=True):
        outcome = settled(
            content[start:end], merged.strategy, order_guessed=(start, end) in guessed
        )
        conflicts.append(_report(hunk, outcome, symbol, content.count(b"\n", 0, start) + 1))
    return Result(content, True, conflicts)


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
        order_guessed=outcome.order_guessed,
    )
