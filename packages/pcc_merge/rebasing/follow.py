"""After a merge: rebase the parked workspaces that it affects, and tell the live ones."""

from collections.abc import Iterator
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.errors import PccError, UsageError
from pcc_common.output import Record
from pcc_common.state import event_kinds, events, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log
from pcc_common.vcs import git
from pcc_common.work import merged, snapshots
from pcc_merge import occupants, targets, workspace_lookup
from pcc_merge.pulls import pushes
from pcc_merge.rebasing.rebase import REBASED, TOLD, Job, Outcome, Rebaser
from pcc_merge.results import BLOCKED, CONFLICT


class Merged(NamedTuple):
    branch: str
    target: str
    source_commit: str
    target_commit: str
    how: str

    @classmethod
    def of(cls, record: Record) -> "Merged":
        record = {"how": "merge", **record}
        for field in cls._fields:
            if not isinstance(record.get(field), str) or record[field].startswith("-"):
                raise UsageError(f"a merged record lacks `{field}`. Pipe `pcc-merge-watch poll`.")
        return cls._make(record[field] for field in cls._fields)


def after(rebaser: Rebaser, merge: Merged) -> Iterator[Outcome | PccError]:
    caller = rebaser.caller
    rebaser.landings[merge.source_commit] = merge.target_commit
    affected = {merge.target, merge.branch} if _is_over(caller, merge) else {merge.target}
    due = [
        Job(workspace.name, workspace, merge.target, merge.target, merge.target_commit)
        for workspace in workspace_lookup.with_work(caller)
        if targets.of(caller, workspace) in affected
    ]
    seen = set()
    for job in due:  # It grows as those beneath others are rebased.
        workspace = workspaces.by_id(caller.db, job.workspace.id) if job.workspace else None
        if not workspace or workspace.id in seen:
            continue
        seen.add(workspace.id)
        try:
            outcome = _follow(rebaser, job._replace(workspace=workspace), workspace, merge)
        except PccError as error:
            yield PccError(f"cannot rebase {job.name}: {error}", code=error.code)
            continue
        if outcome and outcome.status == REBASED and outcome.branch:
            due += [
                Job(child.name, child, outcome.branch, outcome.branch)
                for child in workspace_lookup.with_work(caller)
                if child.target == outcome.branch
            ]
        if outcome:
            yield outcome


def _is_over(caller: Caller, merge: Merged) -> bool:
    """Whether nothing more should land on the merged branch. One like `develop` lives on."""
    tip = git.commit(caller.repo.key, f"refs/heads/{merge.branch}")
    owners = workspaces.on_branch(caller.db, caller.repo.key, merge.branch)
    return tip is None or (
        tip == merge.source_commit and (bool(owners) or merge.how in ("squash", "rebase"))
    )


def _follow(rebaser: Rebaser, job: Job, workspace: Workspace, merge: Merged) -> Outcome | None:
    caller, checkout = rebaser.caller, workspace.checkout
    # A task's agent has no session, and may be at work in a workspace that it holds.
    if not checkout or not workspace.is_open or workspace.hold or workspace.step:
        return None
    if workspace.borrowed == workspaces.BRANCH or workspace.lands_only_by_name:
        return None  # Others may have its commits, so it is rewritten only on request.
    head = git.commit(checkout.path, "HEAD")
    if head == merge.source_commit and checkout.branch == merge.branch:
        return None  # It is what was merged: clean-up will reclaim it.
    if checkout.branch == job.target:
        return None
    if pushes.has_tip_of(caller, workspace):
        return None  # Its pull request is followed only while it stays at this commit.
    if job.target == merge.target and not rebaser.dry_run:
        workspaces.retarget(caller.db, workspace, merge.target)
    onto = targets.newest(caller.repo, job.target, holding=job.holding)
    if not head or git.is_ancestor(caller.repo.key, onto, head):
        return None
    # One poll may bring several merges, which all lead to the same commit.
    if (workspace.id, head, onto) in rebaser.followed:
        return None
    rebaser.followed.add((workspace.id, head, onto))
    if occupants.of(caller, checkout):
        reason = "a session is live in it."
        outcome = Outcome(job.name, checkout.branch, job.target, TOLD, reason, previous=head)
        advice = "Run `pcc-merge rebase --resolve` when it suits you; uncommitted work is kept."
    elif merged.of_workspace(caller.repo, workspace, head, [onto]) and not snapshots.changes(
        checkout
    ):
        return None  # Rebased, it would be empty, and nothing would show that it was merged.
    else:
        outcome = rebaser.run(job)
        advice = f"Your workspace could not be rebased: {outcome.reason}"
    if outcome.status in (TOLD, CONFLICT, BLOCKED) and not rebaser.dry_run:
        text = log.printable(f"{merge.branch} was merged into {merge.target}. {advice}")
        once = f"rebase_due:{workspace.id}:{onto}"
        events.post(
            caller.db, caller.repo.key, event_kinds.REBASE_DUE, text, to=workspace.id, once=once
        )
    return outcome
