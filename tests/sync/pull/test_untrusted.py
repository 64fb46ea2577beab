"""A far side that lies: a transport which plays back answers made here."""

import gzip
import os
import tarfile
from pathlib import Path

import pytest

from sync.trees import fails, sync, transport, tree

PLAYBACK = transport(
    "cat >/dev/null; if mv first played 2>/dev/null; then f=played; fi; cat ${f:-next}"
)
GREETING = b"pcc-sync\0folder\0/work\0gzip\0001700000000\0"


def far_side(listing, stream=b""):
    lines = "".join(
        f"{kind}rw-r--r-- 4 1 1 {n}//./{name}//\n" for n, (kind, name) in enumerate(listing)
    )
    Path("first").write_bytes(GREETING + gzip.compress(f"\0#stamps\n{lines}\0#end\n".encode()))
    Path("next").write_bytes(GREETING + gzip.compress(stream, 1))
    return ("pull", "work", "box/near", "--max-size", "1M", "--via", PLAYBACK)


def entry(name, data=b"evil", **fields):
    member = tarfile.TarInfo(name)
    member.size = len(data)
    for field, value in fields.items():
        setattr(member, field, value)
    return member.tobuf(tarfile.GNU_FORMAT) + data + bytes(-len(data) % 512)


def link(name, target, kind=tarfile.SYMTYPE):
    return entry(name, b"", type=kind, linkname=target)


ONE = [("-", "a")]
LIES = {
    "a listed path leads up": ([("d", ".."), ("-", "../x")], entry("./../x"), "outside"),
    "a listed file is under a link": ([("l", "a"), ("-", "a/x")], link("./a", ".."), "no folder"),
    "a sent path leads up": (ONE, entry("../x"), "not what was asked"),
    "a sent path is in .git": (ONE, entry("./.git/config"), "not what was asked"),
    "a hard link": (ONE, link("./a", "../../first", tarfile.LNKTYPE), "not what was asked"),
    "a device": (ONE, entry("./a", b"", type=tarfile.CHRTYPE), "not what was asked"),
    "more than was announced": (ONE, entry("./a", bytes(2 << 20)), "--max-size"),
    "padding without end": (ONE, bytes(4 << 20), "belongs to no file"),
    "a huge header": (ONE, entry("x", bytes(4 << 20), type=tarfile.XHDTYPE), "belongs to no file"),
    "half a file": (ONE, entry("./a", bytes(4000))[:2000], "cut off"),
}


@pytest.mark.parametrize("lie", LIES)
def test_a_lie_is_caught_and_nothing_is_written(lie):
    listing, stream, complaint = LIES[lie]
    assert complaint in fails(*far_side(listing, stream))
    assert tree("box") == {}


def test_nothing_goes_through_a_link_that_was_just_sent():
    stream = link("./a", "..") + entry("./a/x") + entry("./a")
    assert "not what was asked" in fails(*far_side(ONE, stream))
    assert tree("box") == {"near/a": ("link", "..")}


def test_set_id_bits_are_dropped():
    sync(*far_side(ONE, entry("./a", mode=0o6755)))
    assert os.stat("box/near/a").st_mode & 0o7777 == 0o755
