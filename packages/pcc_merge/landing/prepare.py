"""The first step of a landing: make the candidate commit. It moves no branch but by --commit."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from pcc_common.errors import Refused
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git
from pcc_common.work import merged
from pcc_merge import history, occupants, workspace_lookup
from pcc_merge.landing import ledger, preconditions, pull_request
from pcc_merge.landing.candidates import AlreadyThere, Candidate
from pcc_merge.landing.outcomes import Options, Outcome
from pcc_merge.landing.remote import Remote
from pcc_merge.landing.target import Target, TargetCheckout
from pcc_merge.memory_repo import Workbench
from pcc_merge.rebasing import stacking, switch
from pcc_merge.replay import Replay, Stuck
from pcc_merge.results import BLOCKED, CONFLICT
from pcc_merge.verifying import regeneration
from pcc_merge.verifying.verifier import Verifier


class Preparer:
    """Prepares up to COUNT workspaces for one target. It reads the target's state only once."""

    def __init__(
        self, options: Options, target: Target, bench: Workbench, verifier: Verifier, count: int
    ) -> None:
        self._options, self._target, self._bench, self._verifier = options, target, bench, verifier
        self._caller, self._key = target.caller, target.caller.repo.key
        self._claims = preconditions.Claims(self._caller, count)

    def prepare(
        self, workspace: Workspace, before: Sequence[Candidate]
    ) -> Candidate | AlreadyThere | Outcome:
        """Replay WORKSPACE on its target, as that will be once the candidates BEFORE have landed.

        A conflict or a finding gives an Outcome. A precondition that is not met raises Refused.
        """
        caller, options, name = self._caller, self._options, self._target.name
        checkout = workspace_lookup.checkout_of(workspace)
        preconditions.require_accepted(workspace, options)
        occupants.require_at_rest(checkout)
        switch.require_whole(caller, checkout)
        if checkout.branch == name:
            raise Refused(f"it has {name} itself checked out. Switch it to another branch.")
        tip, work = preconditions.read_checkout(checkout)
        preconditions.require_shown(checkout, tip, work, options.shown.get(workspace.id))
        preconditions.require_committable(caller, checkout, work, options)
        previous, onto = (before[-1].commit,) * 2 if before else self._choose_base(tip)
        pull = None
        if options.by_pull_request:
            pull = pull_request.PullRequest(options, self._target, workspace)
            if pull.note_merges():
                workspace = workspaces.by_id(caller.db, workspace.id) or workspace
        if not work:
            self._require_commits(workspace, tip, onto)
            # Its pull request may have been merged, and not yet pulled.
            for where, remote in self._unpulled.items():
                if merged.of_workspace(caller.repo, workspace, tip, [remote]):
                    return AlreadyThere(workspace, tip, remote, where)
            if pull and (outcome := pull.if_unchanged(tip, onto)):
                return outcome
        if pull:
            pull.require_replaceable(tip)
        past = history.past(caller, workspace, tip, onto, {c.tip: c.commit for c in before})
        if not options.carry:
            preconditions.require_own_commits(caller, past, self._name_of(onto), onto)
        preconditions.require_nothing_undone(caller, workspace, tip, self._name_of(onto), onto)
        self._require_no_divergence(tip, onto, past.landed)
        if work:
            self._claims.require_free(workspace, [change.path for change in work])
            message = options.commit or ""
            if options.dry_run:
                tip = preconditions.pretend_commit(checkout, work, tip, message)
            else:
                tip = preconditions.commit(caller, workspace, checkout, work, message)
        try:
            candidate = self._replay(workspace, tip, previous, onto, past.landed)
        except Stuck as stuck:
            return self._conflict(workspace, tip, onto, past.landed, stuck)
        if candidate.commit == onto:
            return AlreadyThere(workspace, tip, onto, self._name_of(onto))
        preconditions.require_no_template_files(checkout, candidate.changes, options)
        self._claims.require_free(workspace, list(candidate.changes))
        if not pull:
            self._require_target_clean(candidate)
        return self._inspect(candidate, before)

    @cached_property
    def _remote(self) -> Remote | None:
        """Return the remote for --push or --via pr, just fetched unless this is a dry run."""
        if not (self._options.push or self._options.by_pull_request):
            return None
        remote = Remote(self._target)
        if not self._options.dry_run:
            remote.fetch()
        return remote

    @cached_property
    def _tips(self) -> dict[str, str]:
        remote, tips, name = self._remote, self._target.tips, self._target.name
        if name not in tips:
            how = f"git branch {name} {next(iter(tips), 'COMMIT')}"
            raise Refused(f"its target {name} is no local branch. Make it with `{how}`.")
        if remote and self._options.push:
            remote.require_not_rewound(tips[name])
        return tips

    @cached_property
    def _unpulled(self) -> dict[str, str]:
        """Return the remote-tracking branch by name, if it has commits that the target lacks."""
        local = self._tips[self._target.name]
        others = ((name, tip) for name, tip in self._tips.items() if tip != local)
        return {name: tip for name, tip in others if not git.is_ancestor(self._key, tip, local)}

    @cached_property
    def _checkout(self) -> TargetCheckout:
        return TargetCheckout(self._target)

    def _name_of(self, onto: str) -> str:
        return next((name for name, tip in self._tips.items() if tip == onto), self._target.name)

    def _choose_base(self, tip: str) -> tuple[str, str]:
        """Return the local target's tip, and the commit to build on, which may be the remote's."""
        if self._options.by_pull_request:
            return (self._remote_tip,) * 2
        local = self._tips[self._target.name]
        for remote in self._unpulled.values():
            if git.is_ancestor(self._key, local, remote):
                shared = git.ask(self._key, "merge-base", tip, remote) or local
                if self._options.push or not git.is_ancestor(self._key, shared, local):
                    return local, remote
            elif self._options.push:
                raise self._diverged()
        return local, local

    @cached_property
    def _remote_tip(self) -> str:
        """Return what a pull request builds on. Commits that are only here must not go along."""
        name = self._target.name
        pull_request.require_landable_on(self._caller, name)
        if len(self._tips) < 2:
            raise Refused(f"the remote has no branch {name}. Push that, or land with --via direct.")
        return list(self._tips.values())[-1]

    def _require_no_divergence(self, tip: str, onto: str, landed: list[str]) -> None:
        """Refuse work that builds on the remote: replaying it would copy the remote's commits."""
        for remote in set(self._unpulled.values()) - {onto}:
            shared = git.ask(self._key, "merge-base", tip, remote)
            if shared and history.ahead(self._key, shared, onto, *landed):
                raise self._diverged()

    def _diverged(self) -> Refused:
        problem = f"{self._target.name} and its remote have diverged."
        return Refused(f"{problem} Pull, then land again.", code="diverged")

    def _require_commits(self, workspace: Workspace, tip: str, onto: str) -> None:
        has_own = history.ahead(self._key, tip, workspace.base, onto)
        if not has_own and not merged.of_workspace(self._caller.repo, workspace, tip, [onto]):
            way_out = f"Remove it with `pcc cleanup {workspace.name}`."
            raise Refused(f"it has no commits to land. {way_out}", code="empty")

    def _replay(
        self, workspace: Workspace, tip: str, previous: str, onto: str, landed: list[str]
    ) -> Candidate:
        config, name = self._caller.config, self._target.name
        replay = Replay(
            self._bench,
            resolve=True,
            regenerated=lambda path: regeneration.command_for(config, path) is not None,
            directory=workspace.path,
        )
        commit = (replay.squash if self._options.squash else replay.branch)(tip, onto, landed)
        made, regenerated = self._verifier.regenerate(
            commit, tip=tip, onto=onto, slot=0, name=workspace.name, target=name
        )
        copied = {old: made if new == commit else new for old, new in replay.copied.items()}
        commit, resolved = made, {*replay.settled_paths, *regenerated}
        guesses = tuple(
            {"path": c.path, "line": guess.line, "symbol": guess.symbol, "preview": guess.preview}
            for c in replay.settled
            for guess in (c.result.guesses if c.result else ())
        )
        changes = git.changed(self._key, onto, commit)
        return Candidate(
            *(workspace, name, tip, previous, onto, commit, changes, copied),
            *(tuple(sorted(resolved)), guesses),
        )

    def _conflict(
        self, workspace: Workspace, tip: str, onto: str, landed: list[str], stuck: Stuck
    ) -> Outcome:
        advice = dict.fromkeys(c.result.advice for c in stuck.conflicts if c.result)
        plan = stacking.Plan(landed)
        command = stacking.git_command(self._caller.repo, plan, self._target.name, tip, onto)
        way_out = f"Run `{command}` in it, then land again."
        reason = " ".join(filter(None, [str(stuck), way_out, *advice]))
        outcome = Outcome(workspace.name, self._target.name, CONFLICT, reason)
        return outcome._replace(conflicts=stuck.paths, tip=tip, onto=onto)

    def _require_target_clean(self, candidate: Candidate) -> None:
        """Refuse, before any test runs, what would overwrite work in the target's checkout."""
        changes = candidate.changes
        if candidate.previous != candidate.onto:
            changes = git.changed(self._key, candidate.previous, candidate.commit)
        try:
            self._checkout.require_room(changes)
        except Refused:
            if not self._options.dry_run:
                self._target.wait_for_idle()
            del self._checkout
            self._checkout.require_room(changes)

    def _inspect(self, candidate: Candidate, before: Sequence[Candidate]) -> Candidate | Outcome:
        from pcc_merge.inspection.combined import inspect_combined
        from pcc_merge.inspection.findings import describe

        findings = inspect_combined(
            self._caller.repo,
            tip=candidate.tip,
            onto=candidate.onto,
            candidate=candidate.commit,
            began=candidate.workspace.began,
            name=candidate.workspace.name,
            target=candidate.target,
            parties=self._parties(before),
        )
        candidate = candidate._replace(findings=tuple(finding.record() for finding in findings))
        if not findings or self._options.accept:
            return candidate
        reason = f"{describe(findings)} Put that right, or land with --accept."
        return candidate.outcome(BLOCKED, reason)._replace(code="findings")

    def _parties(self, before: Sequence[Candidate]) -> Iterator[tuple[str, str, str]]:
        """Yield each earlier landing's name, with the target's commit before and after it."""
        for landing in ledger.select(self._caller, ledger.LANDED):
            if workspace := workspaces.by_id(self._caller.db, landing.workspace):
                yield workspace.name, landing.previous, landing.result
        yield from ((c.workspace.name, c.onto, c.commit) for c in before)
