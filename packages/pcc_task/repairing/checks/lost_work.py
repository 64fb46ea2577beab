"""Whether a repair dropped the workspace's own change, or undid what others landed."""

import re
from collections import Counter

from pcc_task.repairing.checks.versions import (
    Version,
    Versions,
    is_comment,
    line_counts,
    outside_hunks,
    words,
)

_IMPORT = re.compile(r"(import|from \S+ import|use|using|require|#include)\b|.*\brequire\(")


def keeps_own_change(files: Versions) -> bool:
    """Return whether the repaired files still differ from the target by the workspace's work.

    An added comment or an unrelated line does not count.
    """
    own_paths = files.fork.differences(files.own)
    own_added = [line for path in own_paths for line in _added(files.fork, files.own, path)]
    own_removed = [line for path in own_paths for line in _added(files.own, files.fork, path)]
    only_comments = all(map(is_comment, own_added + own_removed))
    own_words = [found for line in set(own_added) if (found := words([line]))]
    for path in files.target.differences(files.repaired):
        added = _added(files.target, files.repaired, path)
        removed = _added(files.repaired, files.target, path)
        if not only_comments:
            added, removed = _code(added), _code(removed)
        if path in own_paths:
            is_new = path not in files.target.entries
            # A mode, a binary file or spacing: no line shows it.
            has_no_lines = files.fork.lines(path) == files.own.lines(path)
            if has_no_lines or removed or (added and is_new):
                return True
        elif path not in files.touched:
            return True  # The merge took it there, after a rename on the target.
        new_words = words(added)
        if not set(added).isdisjoint(own_added) or any(_has(new_words, w) for w in own_words):
            return True
    return False


def undone_paths(files: Versions) -> list[str]:
    """Return the files in which the repair took back, outside a conflict, what others landed."""
    theirs = files.began.differences(files.target)
    written = Counter[str]()
    for path in files.touched:
        taken_out = _added(files.target, files.began, path)
        written.update(_code(_added(files.combined, files.repaired, path) - taken_out))
    gone: set[str] = set()
    for path in files.fork.differences(files.own):
        gone |= words(_added(files.own, files.fork, path)) - words(files.own.lines(path))
    return [
        path
        for path in files.touched
        if path in theirs
        and (
            _restores_whole_file(files, path)
            or _brings_back_lines(files, path)
            or _drops_lines(files, path, written, gone)
        )
    ]


def _restores_whole_file(files: Versions, path: str) -> bool:
    """This also serves for a file that has no lines. One that is gone may have been moved."""
    if path in files.conflicts:
        return False
    if entry := files.repaired.entries.get(path):
        return entry == files.began.entries.get(path)
    is_moved = files.combined.entries[path] in map(files.repaired.entries.get, files.touched)
    return not (is_moved or files.target.text(path))


def _brings_back_lines(files: Versions, path: str) -> bool:
    """An import that the target dropped as unused may be needed again."""
    replacing = words(_added(files.began, files.target, path))
    taken_out = _code(_added(files.target, files.began, path))
    deleted = (line for line in taken_out if not _has(replacing, words([line])))
    deleted_code = {line for line in deleted if len(words([line])) > 1 and not _IMPORT.match(line)}
    back = deleted_code & _added(files.combined, files.repaired, path).keys()
    return bool(back) and 2 * len(back) >= len(deleted_code)


def _drops_lines(files: Versions, path: str, written: Counter[str], gone: set[str]) -> bool:
    """A line may be moved, or adapted: a call may follow a name that is GONE from the workspace."""
    given = files.combined.text(path)
    settled = line_counts(outside_hunks(given) if path in files.conflicts else given)
    lost = (settled & files.target.lines(path)) - files.repaired.lines(path)
    old_words, new_words = words(_added(files.target, files.began, path)), words(written)
    rewritten = _added(files.combined, files.repaired, path)
    for line in lost & _added(files.began, files.target, path):
        its_own = (words([line]) - old_words or words([line])) - gone
        only_lost_a_comment = re.split(" (?:#|//) ", line)[0] in rewritten
        if (
            its_own
            and not (is_comment(line) or only_lost_a_comment)
            and not _has(new_words, its_own)
        ):
            return True
    return False


def _added(old: Version, new: Version, path: str) -> Counter[str]:
    return new.lines(path) - old.lines(path)


def _code(lines: Counter[str]) -> Counter[str]:
    return Counter({line: count for line, count in lines.items() if not is_comment(line)})


def _has(available: set[str], wanted: set[str]) -> bool:
    """Return whether at least half of the WANTED words are there."""
    return 2 * len(wanted & available) >= len(wanted)
