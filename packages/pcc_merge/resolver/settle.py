"""Settle the places where git conflicts, and leave the rest of its merge as it is."""

from collections.abc import Sequence
from typing import NamedTuple

from pcc_merge.resolver import checks
from pcc_merge.resolver.hunks import LineMerge, Versions
from pcc_merge.resolver.language import Language
from pcc_merge.resolver.strategies import EXPLANATIONS, Strategy, UnsettledError
from pcc_merge.resolver.syntax import Node, Source, shared_ends
from pcc_merge.resolver.weave import weave

# Taken one by one, each conflict costs a few parses of the whole file.
MAX_CONFLICTS_TIMES_BYTES = 8 << 20


class Outcome(NamedTuple):
    text: bytes | None
    strategy: Strategy
    explanation: str


class Woven(NamedTuple):
    source: Source
    marks: list[tuple[int, Strategy]]


def unsettled(reason: object) -> Outcome:
    return Outcome(None, Strategy.MANUAL, str(reason))


def settle(merge: LineMerge, versions: Versions, language: Language) -> list[Outcome]:
    """Return an outcome for each of git's conflicts."""
    ours = Source(versions.ours, language)
    sources = Source(versions.base, language, ours), ours, Source(versions.theirs, language, ours)
    for name, source in zip(("The base", "Our side", "Their side"), sources, strict=True):
        if not source.parses:
            return [unsettled(f"{name} does not parse.")] * len(merge.hunks)
    try:
        woven = _weave(*sources)
        checks.require_sound(woven.source, *sources)
        return _outcomes(woven, merge.clean)
    except UnsettledError as error:
        if len(merge.hunks) * len(ours.text) > MAX_CONFLICTS_TIMES_BYTES:
            return [unsettled(error)] * len(merge.hunks)
    return _one_by_one(merge, sources)


def _one_by_one(merge: LineMerge, sources: tuple[Source, Source, Source]) -> list[Outcome]:
    """Settle each conflict in a file where the others are settled already, or are ours."""
    ours = sources[1]
    texts = [hunk.ours for hunk in merge.hunks]
    outcomes = []
    for index, hunk in enumerate(merge.hunks):
        whole, (start, end) = merge.filled(texts), merge.spans(texts)[index]
        around = whole[:start], whole[end:]
        try:
            narrowed = [Source(text.join(around), ours.language, ours) for text in hunk]
            if not all(source.parses for source in narrowed):
                raise UnsettledError("The conflict cannot be settled apart from other changes.")
            woven = _weave(*narrowed)
            [outcome] = _outcomes(woven, around)
            checks.require_sound(woven.source, *narrowed)
        except UnsettledError as error:
            outcome = unsettled(error)
        outcomes.append(outcome)
        texts[index] = hunk.ours if outcome.text is None else outcome.text
    if all(outcome.text is not None for outcome in outcomes):
        try:
            checks.require_sound(Source(merge.filled(texts), ours.language), *sources)
        except UnsettledError as error:
            return [unsettled(error)] * len(outcomes)
    return outcomes


def _weave(base: Source, ours: Source, theirs: Source) -> Woven:
    text = bytearray()
    marks, placed = [], []
    for piece in weave(base, ours, theirs):
        if isinstance(piece, Strategy):
            marks.append((len(text), piece))
        elif isinstance(piece, Node):
            placed.append((len(text), piece))
            text += piece.text
        else:
            text += piece
    result = Source(bytes(text), ours.language)
    if not result.parses:
        raise UnsettledError("Put together, the two changes would not parse.")
    head, tail = shared_ends(result.text, ours.text)
    low, high = head - 200, len(text) - tail + 200
    near = [(at, node) for at, node in placed if low <= at + len(node.text) and at <= high]
    checks.require_same_nesting(result, near)
    return Woven(result, marks)


def _outcomes(woven: Woven, clean: Sequence[bytes]) -> list[Outcome]:
    """Cut the text of each conflict out of a result that must hold all of git's CLEAN parts."""
    text = woven.source.text
    start, stop = len(clean[0]), len(text) - len(clean[-1])
    strays = UnsettledError("The merge would have to change lines that are not in conflict.")
    if not text.startswith(clean[0]) or not text.endswith(clean[-1]) or start > stop:
        raise strays
    spans = []
    for part in clean[1:-1]:
        end = start if text.startswith(part, start) else text.find(b"\n" + part, start, stop) + 1
        if end < start or end + len(part) > stop or not text.startswith(part, end):
            raise strays
        spans.append((start, end))
        start = end + len(part)
    outcomes = []
    for low, high in [*spans, (start, stop)]:
        used = [strategy for offset, strategy in woven.marks if low <= offset < high]
        strategy = max(used, key=[*Strategy].index, default=Strategy.NEIGHBOURS)
        outcomes.append(Outcome(text[low:high], strategy, EXPLANATIONS[strategy]))
    return outcomes
