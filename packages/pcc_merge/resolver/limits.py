"""How much the resolver takes on. Past these limits a file gets git's own result.

Work is counted and not timed, so that a file merges alike on every machine.
"""

import re
from collections.abc import Iterable
from itertools import accumulate

from pcc_merge.resolver.language import Language
from pcc_merge.resolver.strategies import UnsettledError

MAX_BYTES = 512 << 10
# For documents, sets of lines and lock files, which need no grammar.
MAX_TEXT_BYTES = 4 << 20
MAX_BRACKETS = 200
# From 384 levels of indent on, the scanner for Python overruns a buffer and the process dies.
MAX_INDENTS = 350
# A node this deep in its tree is treated as one token.
MAX_DEPTH = 120
# The longest stretch, in bytes, that the grammar may fail on because of a macro.
MAX_FAULT = 400
# In syntax nodes read, which is a few seconds.
MAX_WORK = 200_000
# In bytes that one parse reads. A scanner looks ahead over all of a long comment, from each line.
MAX_SCANNED = 128 << 20

NOT_BRACKETS = bytes(set(range(256)) - set(b"()[]{}"))
TOO_DEEP = "The file is nested too deeply to merge by its syntax."


class TooLargeError(UnsettledError):
    def __init__(self) -> None:
        super().__init__("There is too much to compare here; it is merged by lines only.")


class Budget:
    def __init__(self) -> None:
        self.left = MAX_WORK

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            raise TooLargeError


def excess(text: bytes, language: Language) -> str | None:
    """Say why TEXT must not be given to the parser, if it must not."""
    if len(text) > MAX_BYTES:
        return f"Files over {MAX_BYTES >> 10} KiB are merged by lines only."
    steps = (1 if bracket in b"([{" else -1 for bracket in text.translate(None, NOT_BRACKETS))
    indents = set(re.findall(rb"[\r\n\f]([ \t]+)", text))
    if max(accumulate(steps), default=0) > MAX_BRACKETS or len(indents) > MAX_INDENTS:
        return TOO_DEEP
    return next((why for hazard, why in language.hazards.items() if re.search(hazard, text)), None)


def require_within(texts: Iterable[bytes], language: Language) -> None:
    for text in texts:
        if reason := excess(text, language):
            raise UnsettledError(reason)
