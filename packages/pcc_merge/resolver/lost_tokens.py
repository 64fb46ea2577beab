"""The check on every result that nothing which a side added is missing from it."""

import re
from collections import Counter

from pcc_merge.resolver.hunks import Versions
from pcc_merge.resolver.strategies import UnsettledError

# Words and operators. Brackets, quotes and separators come and go with the layout.
_TOKEN = re.compile(rb"[\w$\x80-\xff]+|[!%&*+/<=>?@^~]|(?<!-)-(?!-)")
_BOM = b"\xef\xbb\xbf"


def require_none(result: bytes, versions: Versions) -> None:
    """Refuse RESULT if a token is rarer there than on a side, unless the other side removed it."""
    merged, base, *sides = (
        Counter(text.removeprefix(_BOM).splitlines()) for text in (result, *versions)
    )
    for side, other in (sides, sides[::-1]):
        added = _tokens(side - base)
        missing = _tokens(side - merged) - _tokens(merged - side) - _tokens(base - other)
        for token in sorted(missing.keys() & added.keys()):
            name = token[:60].decode(errors="replace")
            raise UnsettledError(
                f"Put together, the changes would lose {name}, which a side added."
            )


def _tokens(lines: Counter[bytes]) -> Counter[bytes]:
    return Counter(_TOKEN.findall(b"\n".join(lines.elements())))
