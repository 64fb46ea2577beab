"""Reading what changed between commits, from git's objects alone."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pcc_common.vcs import git
from pcc_merge.memory_repo import Entry, read_objects

# Past the limit git still finds the files that were renamed and not edited.
RAW_DIFF = ("diff-tree", "-r", "-z", "--raw", "--ignore-submodules=none", "-M", "-l200")


class FileChange(NamedTuple):
    path: str
    old_path: str
    """It differs from `path` if the file was renamed."""
    old: Entry
    new: Entry


Diff = dict[str, FileChange]
"""By each file's new path."""


class Objects(NamedTuple):
    """A repository's objects. ENV may add those of a workbench."""

    directory: str
    env: git.Env | None = None

    def fields(self, *args: str, stdin: bytes = b"") -> list[str]:
        return git.fields(self.directory, *args, stdin=stdin, env=self.env)

    def text(self, *args: str) -> str:
        return git.text(self.directory, *args, env=self.env)

    def diff(self, old: str, new: str, *options: str) -> Diff:
        rows = parse_raw(self.fields(*RAW_DIFF, *options, old, new))
        return {change.path: change for _, change in rows}

    def contents(self, entries: Sequence[Entry]) -> list[bytes]:
        """Return each file's bytes. What is missing or is no regular file is empty."""
        ids = list({entry.id for entry in entries if entry.is_file})
        read = read_objects(self.directory, ids, self.env) if ids else []
        by_id = dict(zip(ids, read, strict=True))
        return [by_id[entry.id] if entry.is_file else b"" for entry in entries]


def parse_raw(output: list[str]) -> Iterator[tuple[str, FileChange]]:
    """Yield each change in `diff-tree --raw -z`, with the commit that heads it if there is one."""
    fields, commit = iter(output), ""
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        old_mode, new_mode, old_id, new_id, status = field[1:].split()
        old_path = next(fields)
        path = next(fields) if status[0] in "RC" else old_path
        yield commit, FileChange(path, old_path, Entry(old_mode, old_id), Entry(new_mode, new_id))


def is_binary(content: bytes) -> bool:
    return b"\0" in content[:8000]  # git's own test
