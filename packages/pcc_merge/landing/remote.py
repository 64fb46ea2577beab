"""The target's remote, for --push: fetching it, noticing a rewind, and pushing to it."""

from functools import cached_property

from pcc_common.errors import PccError, Refused
from pcc_common.system import log
from pcc_common.vcs import git
from pcc_common.work import branches
from pcc_merge.landing.target import Target

_TIMEOUT = 300
# A bare repository keeps no reflog by default, and a rewind is known from the reflog.
_WITH_REFLOG = ("-c", "core.logAllRefUpdates=true")


class Remote:
    def __init__(self, target: Target) -> None:
        self._target, self._repo = target, target.caller.repo
        name = branches.Remotes(self._repo).remote_of(target.name)
        if not name:
            raise PccError(
                "there is no remote to push to. Add origin, or leave out --push and --via pr."
            )
        self._name, self._branch = name, f"{name}/{target.name}"
        self._ref = f"refs/remotes/{self._branch}"

    @property
    def tip(self) -> str | None:
        """Return the commit of the remote-tracking branch."""
        return git.commit(self._repo.key, self._ref)

    def fetch(self) -> str | None:
        """Update the remote-tracking branch. Return its commit, or None if the remote has none."""
        # Spelled out, as a single-branch clone would not note it.
        refspec = f"+{self._target.ref}:{self._ref}"
        fetch = (*_WITH_REFLOG, "fetch", "-q", "--no-write-fetch-head", self._name, refspec)
        done = git.run(self._repo.root, *fetch, check=False, timeout=_TIMEOUT)
        if done.returncode and b"couldn't find remote ref" not in done.stderr:
            cause = git.complaint(done.stderr)
            raise PccError(f"cannot fetch {self._name}: {cause} Land again once that works.")
        return None if done.returncode else self.tip

    def require_not_rewound(self, commit: str) -> None:
        """Refuse to publish COMMIT if it holds one that was force-pushed off the remote."""
        if not self._dropped:
            return
        unpushed = git.text(self._repo.key, "rev-list", commit, "--not", self._ref).split()
        if again := [one for one in unpushed if one in self._dropped]:
            name = self._target.name
            raise Refused(
                f"{self._branch} was rewound, and pushing would publish "
                f"{log.listed(one[:10] for one in again)} again. Drop that with "
                f"`git rebase --onto {self._branch} {again[0][:10]} {name}`, "
                f"or if it belongs there, run `git push {self._name} {name}`.",
                code="rewound",
            )

    @cached_property
    def _dropped(self) -> set[str]:
        """Return the commits that the remote-tracking branch once held, and no longer does."""
        key = self._repo.key
        former = (git.ask(key, "rev-list", "--walk-reflogs", self._ref, "--") or "").split()
        if not former:
            return set()
        # What a clone began with has no entry of its own.
        former += filter(None, [git.commit(key, f"{self._ref}@{{{len(former)}}}")])
        listing = "".join(f"{commit}\n" for commit in [*former, f"^{self._ref}"]).encode()
        return set(git.text(key, "rev-list", "--ignore-missing", "--stdin", stdin=listing).split())

    def push(self, commit: str) -> bool:
        """Fast-forward the remote to COMMIT. Return False if it has moved since the last fetch."""
        key, ref, seen = self._repo.key, self._target.ref, self.tip
        if seen and not git.is_ancestor(key, seen, commit):
            return git.is_ancestor(key, commit, seen)
        self.require_not_rewound(commit)
        # The lease forces nothing, as this is a fast-forward. It notices a rewind during the tests.
        lease = [f"--force-with-lease={ref}:{seen}"] if seen else []
        push = (*_WITH_REFLOG, "push", "--porcelain", *lease, self._name, f"{commit}:{ref}")
        done = git.run(self._repo.root, *push, check=False, timeout=_TIMEOUT)
        if not done.returncode:
            # In a single-branch clone git has not done this, and the next lease needs it.
            git.run(key, *_WITH_REFLOG, "update-ref", "-m", "update by push", self._ref, commit)
            return True
        now = self.fetch()
        if now and now != seen:
            return git.is_ancestor(key, commit, now)
        raise self._refusal(done.stdout, done.stderr, is_deleted=bool(seen and not now))

    def _refusal(self, stdout: bytes, stderr: bytes, *, is_deleted: bool) -> Refused:
        cause, name = git.complaint(stderr).rstrip("."), self._target.name
        if is_deleted:
            way_out = (
                f"It no longer has {name}. To make it anew, run `git push {self._name} {name}`."
            )
        elif b"[remote rejected]" in stdout:
            way_out = f"If {name} is protected, land with --via pr."
        else:
            way_out = "Land again once `git push` works."
        problem = f"the push to {self._name} was refused, so nothing has moved: {cause}."
        return Refused(f"{problem} {way_out}", code="push_refused")
