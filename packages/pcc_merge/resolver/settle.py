"""Settle the places where git conflicts, and leave the rest of its merge as it is."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pcc_merge.resolver import checks
from pcc_merge.resolver.hunks import LineMerge, Versions
from pcc_merge.resolver.items import WORD
from pcc_merge.resolver.language import Language
from pcc_merge.resolver.limits import TOO_DEEP, TooLargeError
from pcc_merge.resolver.outcomes import Outcome, exact_spans, settled, unsettled
from pcc_merge.resolver.strategies import Guess, RemovedError, Strategy, UnsettledError
from pcc_merge.resolver.syntax import Node, Source, shared_ends
from pcc_merge.resolver.tree_merge import merge_trees


class TreeResult(NamedTuple):
    source: Source
    marks: list[tuple[int, Strategy | Guess]]


def settle(merge: LineMerge, versions: Versions, language: Language) -> list[Outcome]:
    """Return an outcome for each of git's conflicts."""
    try:
        for hunk in merge.hunks:
            _refuse_commented_out(hunk)
        ours = _parsed("Our side", Source(versions.ours, language))
        theirs = _parsed("Their side", Source(versions.theirs, language, ours))
        return _settle(
            merge, _parsed("The base", Source(versions.base, language, ours)), ours, theirs
        )
    except UnsettledError as error:
        return [unsettled(error)] * len(merge.hunks)
    except RecursionError:
        return [unsettled(TOO_DEEP)] * len(merge.hunks)


def _refuse_commented_out(hunk: Versions) -> None:
    """Refuse a conflict in which one side made comments of lines that the other removed or used."""
    base, ours, theirs = ({line.strip() for line in text.splitlines()} for text in hunk)
    for side, other in ((ours, theirs), (theirs, ours)):
        comments = (line for line in side - base - other if line.startswith((b"//", b"#")))
        disabled = {line.lstrip(b"/# \t") for line in comments} & (base - side - {b""})
        if disabled - other or (len(disabled) > 2 and other - base):
            raise UnsettledError("One side commented out code that the other changed.")


def _parsed(name: str, source: Source) -> Source:
    if not source.is_readable:
        raise UnsettledError(f"{name} does not parse.")
    return source


def _settle(merge: LineMerge, base: Source, ours: Source, theirs: Source) -> list[Outcome]:
    """Merge the three trees whole, which sees moves; failing that, each conflict alone."""
    whole = None
    try:
        whole = _merge_trees(base, ours, theirs)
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
            if not all(source.is_readable for source in narrowed):
                raise UnsettledError("The conflict cannot be settled apart from other changes.")
            merged = _merge_trees(*narrowed)
            [outcome] = _outcomes(merged, around)
            checks.require_sound(merged.source, *narrowed)
        except TooLargeError as error:
            return outcomes + [unsettled(error)] * (len(texts) - index)
        except UnsettledError as error:
            outcome = unsettled(error)
        outcomes.append(outcome)
        texts[index] = hunk.ours if outcome.text is None else outcome.text
    return outcomes


def _merge_trees(base: Source, ours: Source, theirs: Source) -> TreeResult:
    text = bytearray()
    marks: list[tuple[int, Strategy | Guess]] = []
    placed = []
    for piece in merge_trees(base, ours, theirs):
        if isinstance(piece, Strategy | Guess):
            marks.append((len(text), piece))
        elif isinstance(piece, Node):
            placed.append((len(text), piece))
            text += piece.text
        else:
            text += piece
    result = Source(bytes(text), ours.language)
    if not result.is_readable:
        raise UnsettledError(checks.UNPARSABLE)
    head, tail = shared_ends(result.text, ours.text)
    low, high = head - 200, len(text) - tail + 200
    near = [(at, node) for at, node in placed if low <= at + len(node.text) and at <= high]
    checks.require_same_nesting(result, near)
    return TreeResult(result, marks)


def _outcomes(merged: TreeResult, clean: Sequence[bytes]) -> list[Outcome]:
    """Cut the text of each conflict out of a result that must hold all of git's CLEAN parts."""
    text = merged.source.text
    spans = exact_spans(text, clean)
    if spans is None:
        raise UnsettledError("The merge would have to change lines that are not in conflict.")
    outcomes = []
    for low, high in spans:
        marks = [mark for offset, mark in merged.marks if low <= offset < high]
        used = [mark for mark in marks if isinstance(mark, Strategy)]
        strategy = max(used, key=[*Strategy].index, default=Strategy.NEIGHBOURS)
        outcomes.append(settled(text[low:high], strategy, order_guessed=len(used) < len(marks)))
    return outcomes


def require_sound(result: bytes, versions: Versions, language: Language) -> None:
    """Make the checks of a merge by syntax on a RESULT that was reached in another way."""
    ours = _parsed("Our side", Source(versions.ours, language))
    merged, base, theirs = (Source(text, language, ours) for text in (result, *versions[::2]))
    checks.require_sound(merged, base, ours, _parsed("Their side", theirs))
