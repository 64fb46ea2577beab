"""A trial merge of two commits: the tree, and what the resolver makes of each conflict."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from pcc_common.vcs import git
from pcc_merge.memory_repo import Entry, Workbench

if TYPE_CHECKING:
    from pcc_merge import resolver

BASE, OURS, THEIRS = "123"
PathTest = Callable[[str], bool]
_FILE_MODES = {"100644", "100755"}
_CONTENTS = "CONFLICT (contents)"
# A word in the type of git's message, and our kind. The first that fits counts.
_KINDS = (
    ("rename", "rename"),
    ("submodule", "submodule"),
    ("file/directory", "file_directory"),
    ("distinct modes", "file_type"),
    ("modify/delete", "modify_delete"),
    ("binary", "binary"),
)


class Conflict(NamedTuple):
    path: str
    kind: str
    mode: str | None = None
    texts: tuple[bytes, bytes, bytes] | None = None
    result: "resolver.Result | None" = None
    """These three are there when it is a matter of a file's content alone."""

    @property
    def resolvable(self) -> bool:
        return self.result is not None and self.result.resolved

    @property
    def hunks(self) -> "list[resolver.Conflict]":
        return self.result.conflicts if self.result else []

    @property
    def symbols(self) -> list[str]:
        return list(dict.fromkeys(hunk.symbol for hunk in self.hunks if hunk.symbol))

    def __str__(self) -> str:
        return f"{self.path} ({', '.join(self.symbols)})" if self.symbols else self.path


class Trial(NamedTuple):
    tree: str
    """With markers in the files that conflict."""
    conflicts: list[Conflict]


def no_path(_path: str) -> bool:
    return False


def merge(bench: Workbench, ours: str, theirs: str, *, keeps_ours: PathTest = no_path) -> Trial:
    """Merge two commits. A file for which KEEPS_OURS is true takes our version if it conflicts."""
    command = (*bench.without_our_driver, "merge-tree", "--write-tree", "-z", ours, theirs)
    done = bench.run(*command, check=False)
    tree, *rest = os.fsdecode(done.stdout).split("\0")
    # A bad commit exits 1 too, but gives no tree.
    if done.returncode not in (0, 1) or not tree:
        raise git.GitError(f"git merge-tree failed: {git.complaint(done.stderr)}")
    if done.returncode == 0:
        return Trial(tree, [])
    fields = iter(rest)
    stages: dict[str, dict[str, Entry]] = defaultdict(dict)
    while field := next(fields, ""):
        info, _, path = field.partition("\t")
        mode, blob, stage = info.split()
        stages[path][stage] = Entry(mode, blob)
    types = _message_types(fields)
    conflicts, kept = {}, {}
    for path in stages or types:
        # git moves a file that is in the way of something else to PATH~COMMIT.
        name = path.removesuffix(f"~{ours}").removesuffix(f"~{theirs}")
        versions = stages.get(path, {})
        if path == name and OURS in versions and keeps_ours(path):
            kept[path] = versions[OURS]
        else:
            conflicts[name] = _examine(bench, name, versions, types[path] | types[name])
    return Trial(bench.edited(tree, kept), list(conflicts.values()))


def merge_from(
    bench: Workbench, base: str, ours: str, theirs: str, keeps_ours: PathTest = no_path
) -> Trial:
    """Add to the tree OURS what the commit THEIRS changes in its parent BASE."""
    # merge-tree has --merge-base only from git 2.40.
    return merge(bench, bench.commit(ours, base), theirs, keeps_ours=keeps_ours)


def settled(bench: Workbench, trial: Trial) -> str:
    """Return the tree, with the resolver's result in each file that it settles."""
    entries = {
        conflict.path: bench.store(conflict.mode, conflict.result.content)
        for conflict in trial.conflicts
        if conflict.mode and conflict.result and conflict.resolvable
    }
    return bench.edited(trial.tree, entries)


def marked(bench: Workbench, trial: Trial, ours: str, theirs: str) -> str:
    """Return the settled tree, with markers that name OURS and THEIRS around what is left."""
    from pcc_merge import resolver

    labels = ("base", ours, theirs)
    entries = {
        c.path: bench.store(c.mode, resolver.merge(*c.texts, c.path, labels=labels).content)
        for c in trial.conflicts
        if c.mode and c.texts
    }
    return bench.edited(trial.tree, entries)


def _message_types(fields: Iterator[str]) -> dict[str, set[str]]:
    types: dict[str, set[str]] = defaultdict(set)
    while (count := next(fields, "")).isdigit():
        paths = [next(fields) for _ in range(int(count))]
        kind, _message = next(fields), next(fields)
        if kind.startswith("CONFLICT"):
            for path in paths:
                types[path].add(kind)
    return types


def _examine(bench: Workbench, path: str, stages: dict[str, Entry], types: set[str]) -> Conflict:
    usual = "both_modified" if BASE in stages else "both_added"
    kind = next((kind for word, kind in _KINDS if any(word in t for t in types)), usual)
    mode = _merged_mode(stages)
    if types - {_CONTENTS} or not mode or bench.has_users_driver(path):
        return Conflict(path, kind)
    from pcc_merge import resolver

    read = dict(zip(stages, bench.read([entry.id for entry in stages.values()]), strict=True))
    texts = (read.get(BASE, b""), read[OURS], read[THEIRS])
    result = resolver.merge(*texts, path)
    hunk_kinds = {hunk.kind for hunk in result.conflicts}
    if hunk_kinds == {"binary"}:
        return Conflict(path, "binary")
    return Conflict(
        path, "both_added" if hunk_kinds == {"both_added"} else kind, mode, texts, result
    )


def _merged_mode(stages: dict[str, Entry]) -> str | None:
    modes = {stage: entry.mode for stage, entry in stages.items()}
    if not {OURS, THEIRS} <= modes.keys() or not set(modes.values()) <= _FILE_MODES:
        return None
    if modes[OURS] in (modes[THEIRS], modes.get(BASE)):
        return modes[THEIRS]
    return modes[OURS] if BASE in modes else None
