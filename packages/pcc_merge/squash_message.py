"""The message of the one commit that --squash makes of several."""

import re
from collections.abc import Sequence

_PROVISIONAL = re.compile(
    r"""(?ix)
    \W*(wip|work\ in\ progress|checkpoint|save\ ?point|fixup!|squash!|amend!)(?!\w)
    | \W*(tmp|temp|draft|save|snapshot|progress|oops|update|changes?|fix(es|up)?|stuff|more
        |test(ing)?|lint|format|(fix\ )?typos?)?[\W\d]*\Z
    | \w+(\(.*\))?:\ *wip(?!\w)
    | .*[(\[]wip[)\]]
    """
)
# By Conventional Commits: these say what a branch is for, and the others prepare or tidy up.
_RANKS = (
    (re.compile(r"(?i)feat(\(.*\))?!?:"), 0),
    (re.compile(r"(?i)(chore|style|test|docs|ci|build|refactor)(\(.*\))?:"), 2),
)


def combine(messages: Sequence[bytes]) -> bytes:
    """Join MESSAGES, led by the first whose subject best says what was done. None is dropped."""
    lead = min(range(len(messages)), key=lambda index: _rank(messages[index]))
    return b"\n\n".join([messages[lead], *messages[:lead], *messages[lead + 1 :]]) + b"\n"


def _rank(message: bytes) -> int:
    subject = message.partition(b"\n")[0][:200].decode(errors="replace")
    if _PROVISIONAL.match(subject):
        return 3
    return next((rank for pattern, rank in _RANKS if pattern.match(subject)), 1)
