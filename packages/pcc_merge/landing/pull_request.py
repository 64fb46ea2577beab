"""Landing by pull request: the candidate goes to the workspace's branch, and the forge merges."""

import json
import os
import time
from contextlib import suppress

from pcc_common.caller import Caller
from pcc_common.errors import PccError, Refused
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log
from pcc_common.vcs import forge, git
from pcc_common.vcs.forge import Pull
from pcc_common.work import branches
from pcc_common.work.branches import Refs
from pcc_merge.landing import finalize
from pcc_merge.landing.outcomes import CHECKS_FAILED, LANDED, PR_OPEN, Options, Outcome
from pcc_merge.landing.remote import Remote
from pcc_merge.landing.target import Target
from pcc_merge.pulls import auto_merge, opening, pushes
from pcc_merge.pulls.opening import GH_TIMEOUT
from pcc_merge.pulls.pushes import Push

_PATIENCE = 30
"""How long the forge may take to show a push in its pull request."""
_REPEATED = ("test", "no_test", "box", "squash", "carry", "retries")
"""Not `accept`: a person accepted the findings that they saw, and not later ones."""


def require_forge(caller: Caller, target: str) -> None:
    """Raise unless gh can read the pull requests of the target's remote."""
    remote = opening.target_remote(branches.Remotes(caller.repo), target)
    forge.require_login(caller.repo, remote, timeout=GH_TIMEOUT)


def require_landable_on(caller: Caller, target: str) -> None:
    """Refuse a target that is another workspace's branch: a merge would change that one's work."""
    for parent in workspaces.on_branch(caller.db, caller.repo.key, target):
        if parent.is_open:
            way_out = "Land it once that has landed, or add it to that with --via direct."
            raise Refused(f"it is stacked on {parent.name}. {way_out}", code="carries")


def note_merge(
    target: Target, workspace: Workspace, number: int, head: str, commit: str | None
) -> Push | None:
    """Record as landed the push that a pull request held, if it was merged at HEAD as COMMIT."""
    caller, key = target.caller, workspace.repo
    sent = pushes.of(caller, workspace)
    if not (sent and commit and any(git.is_ancestor(key, commit, t) for t in target.tips.values())):
        return None
    if not git.commit(key, head):  # Somebody added commits on the forge.
        remote = opening.target_remote(branches.Remotes(caller.repo), target.name)
        fetch = ("fetch", "-q", "--no-write-fetch-head", "--", remote, f"refs/pull/{number}/head")
        git.run(caller.repo.root, *fetch, check=False, timeout=GH_TIMEOUT)
    held = (p for p in reversed(sent) if p.head == head or git.is_ancestor(key, p.head, head))
    if push := next(held, None):
        with caller.db.transaction():
            finalize.note(caller, workspace, push.tip, commit)
            finalize.announce(caller, workspace, target.name, commit, once=f"merged:{key}:{commit}")
    return push


def forget_merged(caller: Caller, workspace: Workspace, merged: Push) -> None:
    """Stop following the push that was MERGED, and those before it."""
    sent = pushes.of(caller, workspace)
    pushes.forget(caller, *sent[: sent.index(merged) + 1 if merged in sent else 0])


class PullRequest:
    """A workspace's pull request, as the forge has it now. There may be none yet."""

    def __init__(self, options: Options, target: Target, workspace: Workspace) -> None:
        self._options, self._target, self._workspace = options, target, workspace
        self._caller, self._repo = target.caller, target.caller.repo
        self._work = opening.Work(branches.of(workspace), target.name, workspace, None)
        self._refs = Refs(self._repo)
        self._remote = opening.target_remote(self._refs, target.name)
        self._pulls = opening.listed(self._refs, self._work)
        self._open = opening.current(self._pulls, self._work)
        if self._open and self._open.target != target.name:
            problem = f"its pull request is for {self._open.target}, and not for {target.name}."
            raise Refused(f"{problem} Change its base or close it: {self._open.url}")

    def note_merges(self) -> bool:
        """Record what the forge has merged of it since the last look. Return whether it has."""
        merged = [pull for pull in self._pulls if pull.state == "merged"]
        return not self._options.dry_run and any(map(self._note_merge, merged))

    def _note_merge(self, pull: Pull) -> bool:
        facts = (pull.number, pull.head, pull.merge_commit)
        if push := note_merge(self._target, self._workspace, *facts):
            forget_merged(self._caller, self._workspace, push)
        return push is not None

    def require_replaceable(self, tip: str) -> None:
        branch = opening.remote_branch(self._caller, self._refs, self._work, self._pulls)
        branch.require_replaceable(tip)

    def if_unchanged(self, tip: str, onto: str) -> Outcome | None:
        """Return the outcome if it has TIP already, tested in this way, and needs no rebase.

        Another push would cost its checks, its approvals and its place in the queue.
        """
        last = next(reversed(pushes.of(self._caller, self._workspace)), None)
        if not (self._open and last) or last[2:5] != (tip, self._open.head, self._flags):
            return None
        pull = forge.with_status(self._repo, self._open, timeout=GH_TIMEOUT)
        if (pull.needs_rebase or pull.failed_checks) and not git.is_ancestor(
            self._repo.key, onto, last.head
        ):
            return None
        name, target = self._workspace.name, self._target.name
        outcome = Outcome(name, target, PR_OPEN, tip=tip, candidate=last.head, url=pull.url)
        return outcome if self._options.dry_run else self._hand_over(pull, outcome)

    def send(self, passed: Outcome) -> Outcome | None:
        """Push what PASSED, open the pull request if need be, and ask for it to be merged.

        Return None if an earlier push was merged while the tests ran.
        """
        assert passed.tip and passed.candidate
        Remote(self._target).fetch()
        if self.note_merges():
            return None
        if self._options.following and not self._open:
            raise Refused("its pull request was closed. Land it again, or discard it.")
        self._push(passed.tip, passed.candidate)
        if not self._open:
            opening.create(self._refs, self._work, passed.candidate, opening.Options())
        pull = forge.with_status(self._repo, self._showing(passed.candidate), timeout=GH_TIMEOUT)
        return self._hand_over(pull, passed._replace(status=PR_OPEN, url=pull.url))

    @property
    def _flags(self) -> str:
        return json.dumps({name: getattr(self._options, name) for name in _REPEATED})

    def _push(self, tip: str, commit: str) -> None:
        caller, workspace = self._caller, self._workspace
        branch = opening.remote_branch(caller, self._refs, self._work, self._pulls)
        push = Push(workspace.repo, workspace.id, tip, commit, self._flags, os.getenv("PATH", ""))
        is_new = all(known.head != commit for known in pushes.of(caller, workspace))
        # First, or after a crash our own commit would be taken for somebody else's.
        pushes.add(caller, push)
        try:
            branch.push(commit, workspace.path, tip=tip)
        except Refused:
            pushes.forget(caller, *[push] * is_new)
            raise

    def _showing(self, commit: str) -> Pull:
        """Return the pull request, once the forge shows COMMIT as its head."""
        deadline = time.monotonic() + _PATIENCE
        while True:
            pull = opening.current(opening.listed(self._refs, self._work), self._work, commit)
            if pull and pull.head == commit and pull.state != "closed":
                return pull
            if time.monotonic() > deadline:
                raise Refused("it was pushed, but the forge does not show that yet. Land again.")
            time.sleep(1)

    def _hand_over(self, pull: Pull, outcome: Outcome) -> Outcome:
        """Ask the forge to merge PULL, and complete OUTCOME. It may be merged at once."""
        if failed := log.listed(check["name"] for check in pull.failed_checks):
            reason = f"checks fail on #{pull.number}: {failed}. See {pull.url}"
            return outcome._replace(status=CHECKS_FAILED, reason=reason, auto_merge=pull.auto_merge)
        will_merge, why_not = pull.auto_merge, "auto-merge is off"
        if pull.is_open and not will_merge:
            try:
                # A conflict takes it out of a queue. Only a person turns auto-merge off.
                only_queue = self._options.following
                will_merge = auto_merge.request(
                    self._repo, pull, self._remote, only_queue=only_queue
                )
            except PccError as error:
                why_not = str(error).rstrip(".")
        if will_merge or not pull.is_open:
            with suppress(PccError):  # Else `follow` finds the merge.
                if landed := self._if_merged(pull.number, outcome):
                    return landed
        fate = "will be merged once it is ready" if will_merge else f"needs merging ({why_not})"
        return outcome._replace(reason=f"#{pull.number} {fate}: {pull.url}", auto_merge=will_merge)

    def _if_merged(self, number: int, outcome: Outcome) -> Outcome | None:
        pull = forge.pull(self._repo, number, remote=self._remote, timeout=GH_TIMEOUT)
        if not (pull.state == "merged" and Remote(self._target).fetch() and self._note_merge(pull)):
            return None
        reclaimed = bool(finalize.reclaim(self._caller, [self._workspace]))
        outcome = outcome._replace(status=LANDED, reason=f"#{number} was merged: {pull.url}")
        return outcome._replace(commit=pull.merge_commit, reclaimed=reclaimed)
