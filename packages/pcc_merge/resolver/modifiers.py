"""Merge the modifiers of a declaration, and lists of words such as Rust's `derive(…)`."""

import re

from pcc_merge.resolver import semantic_clashes
from pcc_merge.resolver.items import Item, Slot
from pcc_merge.resolver.spacing import changed
from pcc_merge.resolver.strategies import BothChangedError, UnsettledError

# In the order that the languages agree on. A declaration has at most one word of each group.
_GROUPS = (
    b"pub public protected private internal fileprivate",
    b"abstract static",
    b"final sealed open virtual",
    b"override",
    b"readonly const volatile transient lateinit",
    b"synchronized",
    b"async suspend",
    b"inline",
    b"unsafe",
)
_RANKS = {word: rank for rank, group in enumerate(_GROUPS) for word in group.split()}
_RIVALS = ({b"abstract", b"final"}, {b"abstract", b"private"}, {b"const", b"async"})


def combine(first: list[Slot], second: list[Slot]) -> list[Slot] | None:
    """Put in order the modifiers that both sides added, or return None if these are none."""
    slots = [*dict.fromkeys(first + second)]
    words = [_words(slot.item) for slot in slots]
    if not first or not second or not all(words):
        return None
    own = [
        [slot.item for slot in run if slot not in rest]
        for run, rest in ((first, second), (second, first))
    ]
    if all(own):
        semantic_clashes.refuse(*own)
    ordered = sorted(zip(words, slots, strict=True), key=lambda pair: _RANKS.get(pair[0][0], -1))
    every = [word for run, _ in ordered for word in run if word != b"@"]
    ranks = [_RANKS[word] for word in every]
    if ranks != sorted(set(ranks)) or any(rivals <= set(every) for rivals in _RIVALS):
        raise UnsettledError("Both sides added modifiers that do not go together.")
    return [slot for _, slot in ordered]


def _words(item: Item) -> list[bytes]:
    """Return the modifiers that ITEM consists of, with `@` for an annotation."""
    if re.search("annotation$|^attribute(_list)?$", item.core.type) and item.text[:1] in b"@[#":
        return [b"@"]
    words = re.sub(rb"^pub\(\w+\)", b"pub", item.text).split(maxsplit=6)
    is_keyword = (
        "modifier" in item.core.type or not item.core.raw.is_named or "_spec" in item.core.type
    )
    return words if is_keyword and all(word in _RANKS for word in words) else []


def word_set(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Merge three lists of names that stand in brackets, between commas."""
    texts = base, ours, theirs
    if not all(re.fullmatch(rb"\([\w\s:,]*\)", text) for text in texts):
        raise BothChangedError
    was, one, other = (re.findall(rb"[\w:]+", text) for text in texts)
    words = [word for word in one if word in other or word not in was]
    at = 0
    for word in other:
        if word in words:
            at = words.index(word) + 1
        elif word not in was:
            while at < len(words) and words[at] not in other:
                at += 1
            words.insert(at, word)
            at += 1
    if len(was) > 1 and all(run == sorted(run) for run in (one, other)):
        words.sort()
    opening, closing = changed(*(_ends(text) for text in texts))
    return opening + (b"," + (opening[1:] or b" ")).join(words) + closing


def _ends(text: bytes) -> tuple[bytes, bytes]:
    pieces = re.split(rb"[\w:]+", text)
    return (pieces[0], pieces[-1]) if len(pieces) > 1 else (b"(", b")")
