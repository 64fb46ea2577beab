"""Wrap an import that both sides lengthened as their formatter would, so that its check passes."""

import re
import textwrap
from collections.abc import Callable, Sequence

RUST_WIDTH, SCRIPT_WIDTH = 100, 80
_USE = re.compile(rb"(?m)^( *)((?:pub(?:\(\w+\))? )?use [\w:]+\{)([\w\s:,*]+)(\};)$")
_IMPORT = re.compile(rb"(?m)^()((?:import|export) (?:type )?\{)([\w\s,$]+)(\} from .*)$")


def rustfmt(content: bytes, sides: Sequence[bytes]) -> bytes:
    return _rewrapped(content, sides, _USE, _filled)


def prettier(content: bytes, sides: Sequence[bytes]) -> bytes:
    """Wrap at Prettier's default width, if the file plainly keeps to that."""
    lines = sides[0].splitlines()
    if len(lines) < 20 or sum(len(line) > SCRIPT_WIDTH for line in lines) > len(lines) / 25:
        return content
    return _rewrapped(content, sides, _IMPORT, _one_to_a_line)


def _rewrapped(
    content: bytes,
    sides: Sequence[bytes],
    pattern: re.Pattern[bytes],
    layout: Callable[[re.Match[bytes]], bytes],
) -> bytes:
    """Lay out each import that neither side has, if the sides' versions of it have that layout."""
    known = [found for text in sides for found in pattern.finditer(text)]

    def rewrapped(new: re.Match[bytes]) -> bytes:
        versions = [found for found in known if found.group(2, 4) == new.group(2, 4)]
        is_formatted = versions and all(new[0] != old[0] == layout(old) for old in versions)
        return layout(new) if is_formatted else new[0]

    return pattern.sub(rewrapped, content)


def _names(found: re.Match[bytes]) -> list[bytes]:
    return [b" ".join(name.split()) for name in found[3].split(b",") if name.strip()]


def _filled(found: re.Match[bytes]) -> bytes:
    indent, names = found[1], _names(found)
    line = indent + found[2] + b", ".join(names) + found[4]
    if len(line) < RUST_WIDTH:
        return line
    margin = indent.decode() + "    "
    # A space inside a name, as in `a as b`, is no place to break the line.
    words = b" ".join(name.replace(b" ", b"\0") + b"," for name in names).decode()
    rows = textwrap.fill(
        words,
        RUST_WIDTH - 1,
        initial_indent=margin,
        subsequent_indent=margin,
        break_long_words=False,
    )
    return b"\n".join([indent + found[2], rows.replace("\0", " ").encode(), indent + found[4]])


def _one_to_a_line(found: re.Match[bytes]) -> bytes:
    names = _names(found)
    line = b" ".join([found[2], b", ".join(names), found[4]])
    if len(line) <= SCRIPT_WIDTH or len(names) < 2:
        return line
    return b"\n".join([found[2], *(b"  %s," % name for name in names), found[4]])
