"""Examples for the resolver, in which `«base¦ours¦theirs¦merged»` marks where the texts differ."""

import re

from pcc_merge.resolver import hunks, merge


def versions(example):
    def version(index):
        return re.sub("«(.*?)»", lambda m: m[1].split("¦")[index], example, flags=re.S).encode()

    return [version(index) for index in range(example.split("«")[1].split("»")[0].count("¦") + 1)]


def gits_own(*texts):
    return hunks.git_merge(hunks.Versions(*texts), ("base", "ours", "theirs"), 7)


def path_of(name):
    """A name in lower case with no dot is a suffix."""
    return f"file.{name}" if name.isalnum() and name.islower() else name


def assert_settled(name, example):
    *texts, wanted = versions(example)
    result = merge(*texts, path_of(name))
    assert result.resolved, [conflict.explanation for conflict in result.conflicts]
    assert result.content.decode() == wanted.decode()
    assert result.conflicts, "git merges this by itself"
    assert all(0 < conflict.confidence < 1 for conflict in result.conflicts)
    return result


def assert_left(name, example, why=""):
    texts = versions(example)
    result = merge(*texts, path_of(name))
    assert not result.resolved, result.content.decode()
    assert result.content == gits_own(*texts)
    assert {conflict.strategy for conflict in result.conflicts} == {"manual"}
    assert why in result.conflicts[0].explanation
    return result


def both(before, ours, theirs, after=""):
    """An example in which the sides add at one place, and ours comes first in the result."""
    return f"{before}«¦{ours}¦{theirs}¦{ours}{theirs}»{after}"


def rivals(before, ours, theirs, after=""):
    return f"{before}«¦{ours}¦{theirs}»{after}"
