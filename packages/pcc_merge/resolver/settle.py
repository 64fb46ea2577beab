"""Settle the places where git conflicts, and leave the rest of its merge as it is."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pcc_merge.resolver import checks
from pcc_merge.resolver.hunks import LineMerge, Versions
from pcc_merge.resolver.items import WORD
from pcc_merge.resolver.language import Language
from pcc_merge.resolver.limits import TOO_DEEP, TooLargeError
from pcc_merge.resolver.strategies import EXPLANATIONS, RemovedError, Strategy, UnsettledError
from pcc_merge.resolver.syntax import Node, Source, shared_ends
from pcc_merge.resolver.tree_merge import weave


class Outcome(NamedTuple):
    text: bytes | None
    strategy: Strategy
    explanation: str


class Woven(NamedTuple):
    source: Source
    marks: list[tuple[int, Strategy]]


def settled(text: bytes, strategy: Strategy) -> Outcome:
    return Outcome(text, strategy, EXPLANATIONS[strategy])


def unsettled(reason: object) -> Outcome:
    return Outcome(None, Strategy.MANUAL, str(reason))


def settle(merge: LineMerge, versions: Versions, language: Language) -> list[Outcome]:
    """Return an outcome for each of git's conflicts."""
    try:
        ours = _parsed("Our side", Source(versions.ours, language))
        theirs = _parsed("Their side", Source(versions.theirs, language, ours))
        return _settle(
            merge, _parsed("The base", Source(versions.base, language, ours)), ours, theirs
        )
    except UnsettledError as error:
        return [unsettled(error)] * len(merge.hunks)
    except RecursionError:
        return [unsettled(TOO_DEEP)] * len(merge.hunks)


def _parsed(name: str, source: Source) -> Source:
    if not source.parses:
        raise UnsettledError(f"{name} does not parse.")
    return source


def _settle(merge: LineMerge, base: Source, ours: Source, theirs: Source) -> list[Outcome]:
    """Merge the three trees whole, which sees moves; failing that, each conflict alone."""
    whole = None
    try:
        whole = _weave(base, ours, theirs)
        checks.require_sound(whole.source, base, ours, theirs)
        return _outcomes(whole, merge.clean)
    except UnsettledError as error:
        objection = error
    outcomes = _one_by_one(merge, ours)
    texts = [outcome.text for outcome in outcomes if outcome.text is not None]
    if len(texts) == len(outcomes):
        # Each conflict can look harmless alone, where git has paired lines of different functions.
        result = Source(merge.filled(texts), ours.language)
        checks.require_sound(result, base, ours, theirs)
        if isinstance(objection, RemovedError) or (
            whole and _words(whole.source) != _words(result)
        ):
            raise objection
    return outcomes


def _words(source: Source) -> Counter[bytes]:
    return Counter(WORD.findall(source.text))


def _one_by_one(merge: LineMerge, ours: Source) -> list[Outcome]:
    """Settle each conflict in a file where the others are settled already, or are ours."""
    texts = [hunk.ours for hunk in merge.hunks]
    outcomes: list[Outcome] = []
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
        except TooLargeError as error:
            return outcomes + [unsettled(error)] * (len(texts) - index)
        except UnsettledError as error:
            outcome = unsettled(error)
        outcomes.append(outcome)
        texts[index] = hunk.ours if outcome.text is None else outcome.text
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
        raise UnsettledError(checks.UNPARSABLE)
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
        outcomes.append(settled(text[low:high], strategy))
    return outcomes
