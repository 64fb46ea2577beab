"""What git's reflogs and merge messages say about whose work a commit is."""

import re
from typing import NamedTuple

from pcc_common.vcs import git
from pcc_common.vcs.repos import Repo

_WORK = re.compile(r"(commit|cherry-pick|revert|am)\b|.*: Merge made by |.*\(finish\): refs/")


class Entry(NamedTuple):
    commit: str
    ref: str
    at: int
    who: str
    what: str

    @property
    def is_work(self) -> bool:
        """Whether the step made its commit, and did not just move to one."""
        moved = self.what.endswith((f" onto {self.commit}", ": fast-forward"))
        return bool(_WORK.match(self.what)) and not moved


def read(directory: str, *refs: str) -> list[Entry]:
    """The entries of REFS, newest first. A ref that is missing or keeps no log has none."""
    listing = (
        "log",
        "-g",
        "--no-show-signature",
        "--date=unix",
        "--format=%H%x00%gD%x00%gn%x00%gs",
    )
    entries = []
    for row in (git.ask(directory, *listing, *refs, "--") or "").split("\n"):
        if row:
            commit, selector, who, what = row.split("\0")
            ref, _, at = selector.removesuffix("}").rpartition("@{")
            entries.append(Entry(commit, ref.removeprefix("refs/heads/"), int(at), who, what))
    return entries


def of(repo: Repo, branch: str) -> list[Entry]:
    return read(repo.key, f"refs/heads/{branch}")


def makers(repo: Repo, commit: str) -> set[str]:
    """The branches on which COMMIT was made."""
    return {e.ref for e in read(repo.key, "--branches") if e.commit == commit and e.is_work}


def fast_forwards_to(repo: Repo, branch: str) -> list[Entry]:
    """Each time that `git merge BRANCH` has fast-forwarded another branch."""
    said = re.compile(rf"merge (refs/heads/|origin/)?{re.escape(branch)}: Fast-forward")
    entries = read(repo.key, "--branches")
    return [entry for entry in entries if entry.ref != branch and said.match(entry.what)]


def merged_names(subject: str) -> list[str]:
    """The branches that a merge commit's subject names, in the words of git or of a forge."""
    if pulled := re.match(
        r"Merge pull request #\d+ from [^/\s]+/(\S+)|Merged in (\S+) \(", subject
    ):
        return [pulled[1] or pulled[2]]
    if not re.match(
        r"Merge (remote-tracking )?branch(es)? '|Merge pull request '.*\) from ", subject
    ):
        return []
    sources = subject.partition(" into ")[0]
    if subject.startswith("Merge pull request"):
        return [sources.rpartition(" from ")[2]]
    names: list[str] = re.findall(r"'(\S+)'", sources)
    return [name.partition("/")[2] for name in names] if "remote-tracking" in sources else names
