"""Moving the target branch, with the checkout that has it."""

import time
from collections.abc import Iterable, Mapping
from concurrent import futures
from contextlib import ExitStack

from pcc_common.caller import Caller
from pcc_common.errors import PccError, Refused
from pcc_common.state import event_kinds, events, sessions
from pcc_common.system import clock, locks, log
from pcc_common.vcs import git, repos
from pcc_common.vcs.repos import Checkout
from pcc_common.work import branches, snapshots
from pcc_merge import occupants, submodules, working_files
from pcc_merge.radar import footprints
from pcc_merge.settings import WAIT


class Target:
    def __init__(self, caller: Caller, name: str) -> None:
        self.caller, self.name = caller, name
        self.ref = f"refs/heads/{name}"
        self._key = caller.repo.key
        self._outwaited: set[tuple[str, float]] = set()

    @property
    def tip(self) -> str | None:
        return git.commit(self._key, self.ref)

    @property
    def tips(self) -> dict[str, str]:
        """Return its commit, then its remote-tracking branch's, by their short names."""
        found = branches.tips(self.caller.repo, self.name)
        return {branches.short(ref): commit for ref, commit in found.items()}

    @property
    def checkout(self) -> Checkout | None:
        repo = self.caller.repo
        # Usually it is the main one, and then hundreds of worktrees need not be read.
        main = repos.at(repo.root) if repo.root != repo.key else None
        if main and main.repo.key == repo.key and main.branch == self.name:
            return main
        return next((c for c in repos.checkouts(repo) if c.branch == self.name), None)

    def wait_for_idle(self) -> None:
        """Wait, once for each turn, for an agent in its checkout: moving files would confuse it."""
        patience = self.caller.config.get(WAIT)
        deadline = time.monotonic() + patience
        if busy := self._mid_turn():
            log.say(f"waiting up to {clock.span(patience)} for {busy[0].name} to end its turn.")
        while busy and time.monotonic() < deadline:
            time.sleep(0.2)
            busy = self._mid_turn()
        self._outwaited.update((session.id, session.activity_since) for session in busy)

    def _mid_turn(self) -> list[sessions.Session]:
        present = occupants.of(self.caller, checkout) if (checkout := self.checkout) else []
        return [
            session
            for session in present
            if session.activity == sessions.WORKING
            and (session.id, session.activity_since) not in self._outwaited
            and not self.caller.speaks_for(session)
        ]

    def require_room(self, old: str, new: str, *, way_out: str = "Commit or stash") -> None:
        """Refuse if going from OLD to NEW would touch uncommitted work in its checkout."""
        TargetCheckout(self).require_room(git.changed(self._key, old, new), way_out=way_out)

    def advance(self, old: str, new: str, why: str) -> bool:
        """Move the target from OLD to NEW. Return False if it is no longer at OLD."""
        with ExitStack() as lock, futures.ThreadPoolExecutor(1) as pool:
            lock.enter_context(locks.hold("repo", self._key))
            if self.tip != old:
                return False
            self.require_room(old, new)
            moving = pool.submit(self._move, old, new, why)
            # What follows the move is the user's post-merge hook, which may be slow or run pcc.
            while futures.wait([moving], 0.5).not_done:
                if self.tip != old:
                    lock.close()
                    break
            try:
                moving.result()
            except git.GitError as error:
                if self.tip == old:
                    raise self._not_moved(old, new, error) from None
            return git.is_ancestor(self._key, new, self.ref)

    def _not_moved(self, old: str, new: str, error: git.GitError) -> PccError:
        """Return the error for a failed move: a `Refused` only if git has changed nothing."""
        problem, checkout = f"{self.name} could not be moved: {error}", self.checkout
        if not checkout or not error.disk_is_full:
            return Refused(problem)
        working_files.take_back(checkout, old, new)
        return PccError(problem, code="system")

    def _move(self, old: str, new: str, why: str) -> None:
        if checkout := self.checkout:
            working_files.save_hidden(checkout, old, new)
            # With update-ref alone, the next commit made there would revert the landing.
            careful = ("--no-squash", "--no-autostash", "--no-overwrite-ignore")
            working_files.whole(checkout.path, "merge", "-q", "--ff-only", *careful, new)
        else:
            working_files.whole(self._key, "update-ref", "-m", why, self.ref, new, old)

    def retreat(self, old: str, new: str, why: str) -> None:
        """Move the target back from OLD to NEW. It may be called again after being cut off."""
        with locks.hold("repo", self._key):
            if checkout := self.checkout:
                working_files.save_hidden(checkout, old, new)
                working_files.shift(checkout, old, new)
            try:
                working_files.whole(self._key, "update-ref", "-m", why, self.ref, new, old)
            except git.GitError:
                # Or the next commit made there would revert the landing.
                if checkout and self.tip != new:
                    working_files.shift(checkout, new, old)
                if self.tip == old:
                    raise
                way_out = f"Use `git revert {new[:10]}..{old[:10]}`."
                raise Refused(f"{self.name} has just moved on. {way_out}") from None
        self.update_submodules(old, new)

    def update_submodules(self, old: str, new: str, sources: Iterable[str] = ()) -> None:
        if checkout := self.checkout:
            submodules.follow(checkout, old, new, sources)

    def tell_occupants(self, what: str, old: str, new: str, once: str) -> None:
        present = occupants.of(self.caller, checkout) if (checkout := self.checkout) else []
        paths = list(git.changed(self._key, old, new)) if present else []
        text = log.printable(
            f"{what}, so these files have changed in your checkout: {log.listed(paths, 20)}. "
            "Read them again before you edit them. Your uncommitted work is as it was."
        )
        for address in {session.address for session in present}:
            key = f"{once}:{address}"
            data: event_kinds.TargetMoved = {"target": self.name, "commit": new, "paths": paths}
            events.post(
                self.caller.db,
                self._key,
                event_kinds.TARGET_MOVED,
                text,
                to=address,
                data=data,
                once=key,
            )


class TargetCheckout:
    """One look at the checkout that has a target, against which many candidates are checked."""

    def __init__(self, target: Target) -> None:
        self._checkout = checkout = target.checkout
        self._work = [change.path for change in snapshots.changes(checkout)] if checkout else []

    def require_room(self, changes: Mapping[str, str], *, way_out: str = "Commit or stash") -> None:
        """Refuse CHANGES that would touch uncommitted work or ignored files."""
        if not (checkout := self._checkout):
            return
        where = "the main checkout" if checkout.is_main else checkout.path
        occupants.require_at_rest(checkout, where)
        moving = footprints.of(dict.fromkeys(changes, "M"))
        if dirty := [path for path in self._work if footprints.of({path: "M"}).meets(moving)]:
            raise Refused(
                f"{log.listed(dirty)} has uncommitted changes in {where}. "
                f"{way_out} them, then try again.",
                code="target_busy",
            )
        if ignored := working_files.in_the_way(checkout, changes):
            raise Refused(
                f"it would overwrite the ignored {log.listed(ignored)} in {where}. "
                "Move that away, then try again.",
                code="target_busy",
            )
