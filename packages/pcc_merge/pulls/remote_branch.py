"""A pull request's branch on the remote, where other people may push too."""

import os
import shlex
from collections.abc import Collection

from pcc_common.errors import PccError, Refused
from pcc_common.vcs import git, reflogs
from pcc_common.vcs.repos import Repo

_TIMEOUT = 300
_PUSH_TIMEOUT = 1800
"""Long, as a pre-push hook may run the tests."""


class RemoteBranch:
    """BRANCH on REMOTE. The commits SPENT may be replaced: pcc pushed them, or they were merged."""

    def __init__(self, repo: Repo, remote: str, branch: str, spent: Collection[str]) -> None:
        self._repo, self._remote, self._branch, self._spent = repo, remote, branch, spent
        self._ref = f"refs/heads/{branch}"

    def require_replaceable(self, tip: str) -> str:
        """Return the remote's commit, or "" for none. Refuse if it has work that TIP never had."""
        # A fetch would take the guard off the user's own --force-with-lease.
        url = git.text(self._repo.key, "remote", "get-url", "--push", "--", self._remote)
        asking = ("ls-remote", "--heads", "--", url, self._ref)
        said = os.fsdecode(git.run(self._repo.root, *asking, timeout=_TIMEOUT).stdout)
        rows = (row.split("\t") for row in said.split("\n") if row)
        there = next((commit for commit, ref in rows if ref == self._ref), "")
        if there and there not in self._spent and not self._was_ever_here(there, tip):
            raise self._refusal()
        return there

    def push(self, source: str, directory: str, *, tip: str | None = None) -> None:
        """Push SOURCE, which may be a copy of TIP. A commit that arrives meanwhile stops it."""
        lease = f"--force-with-lease={self._ref}:{self.require_replaceable(tip or source)}"
        pushing = ("push", "--porcelain", "--no-follow-tags", lease, "--", self._remote)
        done = git.run(
            directory, *pushing, f"{source}:{self._ref}", check=False, timeout=_PUSH_TIMEOUT
        )
        if b"(stale info)" in done.stdout:
            raise self._refusal()
        if done.returncode:
            raise PccError(f"cannot push {self._branch}: {git.complaint(done.stderr)}", code="git")

    def _was_ever_here(self, commit: str, tip: str) -> bool:
        if not git.commit(self._repo.key, commit):
            return False
        held = [tip, *self._spent, *(e.commit for e in reflogs.of(self._repo, self._branch))]
        listing = "".join(f"{line}\n" for line in [commit, *(f"^{one}" for one in held)])
        asking = ("rev-list", "-1", "--ignore-missing", "--stdin")
        return not git.text(self._repo.key, *asking, stdin=os.fsencode(listing))

    def _refusal(self) -> Refused:
        pull = shlex.join(["git", "pull", "--rebase", self._remote, self._branch])
        return Refused(
            f"{self._remote}/{self._branch} has commits that were never here. "
            f"Take them in with `{pull}`, then run this again.",
            code="others_commits",
        )
