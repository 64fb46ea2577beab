"""The conflicted files of a checkout, read from its index and not from the markers in them."""

import os
from typing import NamedTuple

from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_merge import resolver
from pcc_merge.resolver import Conflict, Result

BASE, OURS, THEIRS = "123"
_FILE_MODES = ("100644", "100755")
_OTHER_HEADS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD")


class Entry(NamedTuple):
    mode: str
    id: str
    stage: str


def files(checkout: Checkout) -> dict[str, list[Entry]]:
    found: dict[str, list[Entry]] = {}
    for line in git.fields(checkout.path, "ls-files", "--unmerged", "-z"):
        entry, _, path = line.partition("\t")
        found.setdefault(path, []).append(Entry(*entry.split()))
    return found


def marker_size(checkout: Checkout, path: str) -> int:
    size = git.fields(checkout.path, "check-attr", "-z", "conflict-marker-size", "--", path)[2]
    return int(size) if size.isdecimal() and int(size) else 7


def merge(checkout: Checkout, path: str, entries: list[Entry]) -> Result:
    """Merge the versions in the form that they take in the working tree."""
    if any(entry.mode not in _FILE_MODES for entry in entries):
        return _by_hand("file_type", "It is a link or a submodule on a side. Choose one.", {})
    read = ("cat-file", "--filters", f"--path={path}")
    texts = {entry.stage: git.run(checkout.path, *read, entry.id).stdout for entry in entries}
    if OURS not in texts or THEIRS not in texts:
        reason = "One side deleted or renamed the file. Keep it (git add) or drop it (git rm)."
        return _by_hand("modify_delete", reason, texts)
    if git.fields(checkout.path, "check-attr", "-z", "merge", "--", path)[2] == "unset":
        return _by_hand("binary", "Its attributes say that it must not be merged. Choose one.", {})
    versions = texts.get(BASE, b""), texts[OURS], texts[THEIRS]
    result = resolver.merge(*versions, path, marker_size=marker_size(checkout, path))
    # `git merge` and `git merge-file` compare lines differently, and now and then only one stops.
    return result._replace(conflicts=result.conflicts or [resolver.without_overlap(result.content)])


def subjects(checkout: Checkout, path: str) -> tuple[list[str], list[str]]:
    """The subjects of our and their latest commits to PATH since the two parted."""

    def log(*revisions: str) -> list[str]:
        options = ("--no-show-signature", "--no-merges", "-z", "--format=%s", "-10", *revisions)
        return git.fields(checkout.path, "--literal-pathspecs", "log", *options, "--", path)

    other = next((name for name in _OTHER_HEADS if git.commit(checkout.path, name)), None)
    if not other:
        return log("-1", "HEAD"), []
    theirs = log(f"HEAD..{other}") if other == "MERGE_HEAD" else log(f"{other}^!")
    return log(f"{other}..HEAD"), theirs


def moment(checkout: Checkout) -> str:
    """Something that changes when the stopped operation goes on or is given up."""
    heads = (git.commit(checkout.path, name) or "-" for name in ("HEAD", *_OTHER_HEADS))
    return " ".join(heads)


def relative(checkout: Checkout, directory: str, name: str) -> str:
    # The last part may be a link that is itself in conflict.
    folder, base = os.path.split(os.path.join(directory, name))
    return os.path.relpath(os.path.join(os.path.realpath(folder), base), checkout.path)


def _by_hand(kind: str, reason: str, texts: dict[str, bytes]) -> Result:
    base, ours, theirs = (
        "" if b"\0" in (text := texts.get(stage, b"")) else text.decode(errors="replace")
        for stage in (BASE, OURS, THEIRS)
    )
    conflict = Conflict(kind, None, 1, False, "manual", reason, 0.0, base, ours, theirs, None)
    return Result(b"", False, [conflict])
