"""Bringing the remote's branches here, without ever asking for anything or waiting for long."""

import os
from collections import defaultdict
from collections.abc import Iterable

from pcc_common.system import log
from pcc_common.vcs import git
from pcc_common.vcs.repos import Repo
from pcc_common.work.branches import Refs

_UNATTENDED = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
_ONLY_THAT = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")


def refresh(refs: Refs, targets: Iterable[str], branches: Iterable[str], timeout: float) -> None:
    """Fetch TARGETS, and those BRANCHES that are not local. Being offline is a warning.

    Fetching a branch that the user pushes would take the guard off their --force-with-lease.
    """
    foreign = (branch for branch in branches if f"refs/heads/{branch}" not in refs.commits)
    by_remote = defaultdict(list)
    for name in sorted({*targets, *foreign}):
        if remote := refs.remote_of(name):
            by_remote[remote].append(name)
    for remote, names in by_remote.items():
        try:
            _update(refs, remote, names, timeout)
        except git.GitError as error:
            log.say(f"{refs.repo.root}: cannot fetch {remote}, so going by what is here. {error}")


def _update(refs: Refs, remote: str, names: list[str], timeout: float) -> None:
    # One ref that the remote lacks would fail the whole fetch.
    wanted = {f"refs/heads/{name}": f"refs/remotes/{remote}/{name}" for name in names}
    listing = _remotely(refs.repo, timeout, "ls-remote", "--heads", "--", remote, *wanted)
    there = (row.split("\t") for row in listing.split("\n") if row)
    moved = [
        f"+{ref}:{wanted[ref]}"
        for commit, ref in there
        if ref in wanted and refs.commits.get(wanted[ref]) != commit
    ]
    if moved:
        fetch(refs.repo, remote, moved, timeout)


def fetch(repo: Repo, remote: str, refspecs: list[str], timeout: float) -> None:
    _remotely(repo, timeout, "fetch", "-q", *_ONLY_THAT, "--refmap=", "--", remote, *refspecs)


def _remotely(repo: Repo, timeout: float, *args: str) -> str:
    # In the main checkout, from which a remote's relative path starts.
    return os.fsdecode(git.run(repo.root, *args, env=_UNATTENDED, timeout=timeout).stdout)
