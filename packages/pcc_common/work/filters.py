"""Files that hold more than git stores of them, such as a notebook whose outputs a filter strips.

git takes such a file for unchanged, and overwrites it without a word.
"""

import os
import re
from collections.abc import Collection, Iterable, Mapping

from pcc_common import places
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import leaks

Entries = dict[str, tuple[str, str]]
"""The mode and the blob of each path in an index."""


def lossy(checkout: Checkout, paths: Iterable[str]) -> list[str]:
    """Return those of PATHS that have a filter, and that a checkout would not give back."""
    names = _filter_names(checkout, paths, None)
    if not (filtered := {path for path, name in names.items() if name != "lfs"}):
        return []
    entries = _entries(checkout, None)
    return list(_differing(checkout, {p: entries[p] for p in filtered & entries.keys()}, None))


def lossy_in_index(checkout: Checkout, edited: Collection[str], index: git.Env) -> Entries:
    """Like `lossy`, for all of an INDEX. Of the files EDITED, converted line ends count too."""
    entries = _entries(checkout, index)
    names = _filter_names(checkout, entries, index)
    suspects = {p for p in entries if (p in names or p in edited) and names.get(p) != "lfs"}
    return _differing(checkout, {path: entries[path] for path in suspects}, index)


def stage_unfiltered(checkout: Checkout, entries: Entries, index: git.Env) -> None:
    blobs = hash_unfiltered(checkout, entries, "-w")
    rows = "".join(f"{entries[path][0]} {blob}\t{path}\0" for path, blob in blobs.items())
    git.run(checkout.path, "update-index", "-z", "--index-info", stdin=os.fsencode(rows), env=index)


def hash_unfiltered(checkout: Checkout, paths: Collection[str], *options: str) -> dict[str, str]:
    """Return the id that each file's bytes have as a blob."""
    quoted = (re.sub(r'["\\\r\n]', lambda found: f"\\{ord(found[0]):03o}", path) for path in paths)
    listing = os.fsencode("".join(f'"{path}"\n' for path in quoted))
    command = ("hash-object", *options, "--no-filters", "--stdin-paths")
    blobs = git.text(checkout.path, *command, stdin=listing).split() if paths else []
    return dict(zip(paths, blobs, strict=True))


def _filter_names(
    checkout: Checkout, paths: Iterable[str], index: git.Env | None
) -> dict[str, str]:
    query = ("check-attr", "-z", "--stdin", "filter")
    words = git.fields(checkout.path, *query, stdin=_listing(paths), env=index)
    named = zip(words[::3], words[2::3], strict=True)
    return {path: name for path, name in named if name not in ("unspecified", "unset")}


def _entries(checkout: Checkout, index: git.Env | None) -> Entries:
    rows = (row.split("\t", 1) for row in git.fields(checkout.path, "ls-files", "-zs", env=index))
    return {path: (about[:6], about.split()[1]) for about, path in rows if about.startswith("100")}


def _differing(
    checkout: Checkout, entries: Mapping[str, tuple[str, str]], index: git.Env | None
) -> Entries:
    on_disk = {path: os.path.join(checkout.path, path) for path in sorted(entries)}
    regular = [
        p for p, full in on_disk.items() if os.path.isfile(full) and not os.path.islink(full)
    ]
    blobs = hash_unfiltered(checkout, regular)
    converted = [path for path in regular if blobs[path] != entries[path][1]]
    if not converted:
        return {}
    import filecmp
    import tempfile

    # What a filter gives back whole, as git-crypt does, must not be stored in the clear.
    with tempfile.TemporaryDirectory(dir=places.folder("tmp")) as folder:
        again = ("checkout-index", "-z", "--stdin", f"--prefix={folder}/")
        git.run(checkout.path, *again, stdin=_listing(converted), env=index, check=False)
        whole = filecmp.cmpfiles(checkout.path, folder, converted, shallow=False)[0]
    left_out = {*whole, *leaks.among(checkout, converted)}
    return {path: entries[path] for path in converted if path not in left_out}


def _listing(paths: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))
