"""A definition or key that two sides each added to one file."""

import os
import re
from collections import Counter
from collections.abc import Iterator

from pcc_merge.inspection.diffs import Diff, Objects, is_binary
from pcc_merge.inspection.findings import DUPLICATE, Clash

_WORD = re.compile(rb"\w+")
_SETTINGS_FILE = re.compile(r"(?i)^\.env($|\.)|\.(env|properties|ini|cfg)$|^\.editorconfig$")
_SETTING = re.compile(rb"(?m)^(?:\[(.+)\]|(?:export +)?(\w[\w.-]*)[ \t]*[=:])")


def between(objects: Objects, first: Diff, second: Diff) -> Iterator[Clash]:
    """Yield what FIRST added, and SECOND, which follows it, added again."""
    shared = [
        (change.path, (first[change.old_path].old, change.old, change.new))
        for change in second.values()
        if change.old_path in first and change.old.is_file and change.new.is_file
    ]
    contents = iter(objects.contents([entry for _, entries in shared for entry in entries]))
    for path, _ in shared:
        base, middle, combined = next(contents), next(contents), next(contents)
        # Most shared files fail this test, and then no grammar need be loaded.
        if is_binary(combined) or not _new_words(base, middle) & _new_words(middle, combined):
            continue
        if _SETTINGS_FILE.search(os.path.basename(path)):
            names = _settings_added_twice(base, middle, combined)
        else:
            from pcc_merge.inspection import definitions

            names = definitions.added_twice(path, base, middle, combined)
        for parts in names:
            name = b".".join(parts).decode(errors="replace")
            yield Clash(DUPLICATE, path, path, name, f"{name} is defined twice")


def _new_words(old: bytes, new: bytes) -> set[bytes]:
    """Return the words on the lines that NEW adds. Text that is not ASCII counts as one word."""
    added = b"\n".join(Counter(new.splitlines()) - Counter(old.splitlines()))
    return {*_WORD.findall(added), *([] if added.isascii() else [b""])}


def _settings_added_twice(*versions: bytes) -> list[tuple[bytes, ...]]:
    base, middle, combined = map(_settings, versions)
    return [key for key, count in combined.items() if count > middle[key] > base[key] == 0]


def _settings(content: bytes) -> Counter[tuple[bytes, ...]]:
    """Count the keys of a file of `KEY=VALUE` lines, each with its `[section]`."""
    keys: Counter[tuple[bytes, ...]] = Counter()
    section: tuple[bytes, ...] = ()
    for heading, key in _SETTING.findall(content.removeprefix(b"\xef\xbb\xbf")):
        if heading:
            section = (heading,)
        else:
            keys[*section, key] += 1
    return keys
