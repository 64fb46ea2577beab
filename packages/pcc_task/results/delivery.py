"""Putting a box's work in the task's workspace."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from pcc_common.state import holds, sessions, workspaces
from pcc_common.state.holds import Hold
from pcc_common.state.workspaces import Workspace
from pcc_common.system import locks, log
from pcc_common.vcs import git
from pcc_common.work import filters, leaks, snapshots
from pcc_task.box import history
from pcc_task.box.boxes import Box
from pcc_task.box.job import Job
from pcc_task.planning.plans import APM
from pcc_task.results import ignored, quarantine, risky_changes
from pcc_task.results.quarantine import INERT, Quarantine
from pcc_task.results.replay_commits import CommitReplay, Result, ignored_among
from pcc_task.state.spec import Spec
from pcc_task.state.tasks import FAILED, SUCCEEDED, Task

SHOWN = 8
"""How many paths a message names."""


@contextmanager
def fetched(
    task: Task, spec: Spec, box: Box, directory: str, message: str
) -> Iterator[tuple[Quarantine, dict[str, str]] | None]:
    """The box's work as it stands, with the commit of each name. None if there is none."""
    assert task.box_base
    forced = APM if any(path.startswith(f"{APM}/") for path in spec.carried) else ""
    with tempfile.TemporaryFile(dir=task.file(""), buffering=0) as stream:
        box.collect(task.box_base, message, forced, stream)
        if not os.fstat(stream.fileno()).st_size:
            yield None
            return
        stream.seek(0)
        with quarantine.opened(task.file(""), task.repo, directory) as held:
            yield held, held.receive(stream)


def import_result(job: Job) -> None:
    """Fetch the box's work: as commits for a task, and as plain files for a repair."""
    box = job.box
    (_write_back if job.task.repair_of else _deliver)(job, box)
    if box.has_ignored:
        ignored.bring_home(job)


def _deliver(job: Job, box: Box) -> None:
    task = job.task
    assert task.base and task.box_base
    with fetched(task, job.spec, box, job.repo.root, _message(job)) as found:
        if not found:
            return
        held, tips = found
        if not _free_head(job):
            job.replace_workspace()
        held.directory = job.workspace.path
        result = CommitReplay(held, task.base, task.box_base, job.spec.carried).of(
            tips, job.log.secrets, history.given_to(task)
        )
        loose = [*result.ignored, *result.in_submodules]
        if result.tip == task.base and not (loose or result.others or result.leaks):
            return
        flagged = [job.log.secrets.mask(path) for path in risky_changes.flagged(held, result)]
        if not result.leaks:
            held.release([result.tip, *result.others.values()], task.base)
        workspace = _install(job, held, result)
        if loose:
            held.write_files(loose, workspace.path)
        if result.leaks:
            _write_others(job, held, result, workspace.path)
    job.save(
        path=workspace.path,
        branch=workspace.branch,
        files=len(result.changes) + len(loose),
        flagged=json.dumps(flagged),
    )
    _explain(job, result, workspace, flagged)


def _write_back(job: Job, box: Box) -> None:
    """Write what a repair changed over the workspace's files. Its HEAD and index stay."""
    task, workspace = job.task, job.workspace
    assert task.base and task.box_base
    with fetched(task, job.spec, box, workspace.path, _message(job)) as found:
        if not found:
            return
        held, tips = found
        replay = CommitReplay(held, task.base, task.box_base, ())
        result = replay.of(tips, job.log.secrets, history.given_to(task))
        if result.leaks:
            where = job.log.secrets.mask(log.listed(map(" in ".join, result.leaks), SHOWN))
            job.save(outcome=FAILED, reason=f"its result holds a secret ({where}), and was dropped")
            return
        flagged = [job.log.secrets.mask(path) for path in risky_changes.flagged(held, result)]
        held.release([result.tip], task.base)
        trees = held.text("rev-parse", f"{task.base}^{{tree}}", f"{result.tip}^{{tree}}").split()
        if not workspace.checkout or snapshots.tree(workspace.checkout) not in trees:
            ref = snapshots.keep(job.repo.root, workspace.name, result.tip)
            reason = f"the workspace was changed meanwhile. The repair's result is kept as {ref}"
            job.save(outcome=FAILED, reason=reason)
            return
        if hidden := _hidden_edits(workspace, result):
            ref = snapshots.save(workspace.checkout, workspace.name)
            log.say(f"what git's filter hides of {log.listed(hidden)} is saved in {ref}.")
        flags = ["-c", "submodule.recurse=false"]
        if any(change.path.casefold().endswith(".gitattributes") for change in result.changes):
            flags += quarantine.without_filters(workspace.path)
        held.stage(task.base, [])
        git.run(
            workspace.path, *INERT, "update-index", "-q", "--refresh", env=held.env, check=False
        )
        held.git(*flags, "read-tree", "-u", "--reset", result.tip)
    job.save(files=len(result.changes), flagged=json.dumps(flagged))


def _write_others(job: Job, held: Quarantine, result: Result, path: str) -> None:
    """Write other branches and stashes as plain files, since with a secret no commit is kept."""
    assert job.task.base
    for name, commit in result.others.items():
        folder = tempfile.mkdtemp(prefix="other-work-", dir=path)
        changes = held.changes(job.task.base, commit)
        # A stash has its untracked files in a parent with nothing else in it.
        if name.startswith("stash@"):
            for parent in held.text("rev-parse", f"{commit}^@").split():
                held.write_files(held.changes(job.task.base, parent), folder)
        held.write_files(changes, folder)
        job.log.warn(f"The agent also left work on {name}. Its changed files are in {folder}.")


def _message(job: Job) -> str:
    task = job.task
    partial = task.outcome != SUCCEEDED
    body = f"Partial work: {task.reason}" if partial else task.summary
    return "\n\n".join(filter(None, (task.title, body))) + "\n"


def _free_head(job: Job) -> str | None:
    """The workspace's commit, unless someone has removed it, committed there or is there now."""
    workspace = job.find_workspace()
    checkout = workspace.checkout if workspace else None
    if not workspace or not checkout or checkout.branch != workspace.branch or checkout.operation:
        return None
    head = git.commit(checkout.path, "HEAD")
    if head == job.task.tip:
        return head
    inside = sessions.with_address(job.db, workspace.id)
    # Its base is not the task's if it has been rebased meanwhile.
    return head if head == workspace.base and not any(s.is_live for s in inside) else None


def _install(job: Job, held: Quarantine, result: Result) -> Workspace:
    """Check the result out in the task's workspace, or in a new one if someone has work there."""
    with locks.hold("repo", job.repo.key):
        head = _free_head(job)
        if head and (head == job.task.tip or _check_out(job, held, result, head, force=False)):
            return job.workspace
    job.replace_workspace()
    with locks.hold("repo", job.repo.key):
        # In some repositories even a new checkout has changes.
        _check_out(job, held, result, job.workspace.base, force=True)
    return job.workspace


def _check_out(job: Job, held: Quarantine, result: Result, head: str, *, force: bool) -> bool:
    workspace, task = job.workspace, job.task
    held.directory = path = workspace.path
    if result.leaks and head != task.base:
        return False
    if not force and (_would_replace_ignored(path, result) or _hidden_edits(workspace, result)):
        return False
    flags = [*INERT, "-c", "submodule.recurse=false"]
    # With a secret, only the files: the objects stay in quarantine, and go when it does.
    env = held.env if result.leaks else None
    if result.leaks and (checkout := workspace.checkout):
        leaks.record(checkout, job.log.secrets.forms({name for name, _ in result.leaks}))
        held.stage(head, [])
    git.run(path, *flags, "update-index", "-q", "--refresh", env=env, check=False)
    if result.leaks or any(c.path.casefold().endswith(".gitattributes") for c in result.changes):
        flags += quarantine.without_filters(path)
    how = ("--reset",) if force else ("-m", head)
    if git.run(path, *flags, "read-tree", "-u", *how, result.tip, env=env, check=force).returncode:
        return False
    if not result.leaks:
        with job.db.transaction():
            job.save(tip=None if result.tip == task.base else result.tip)
            workspaces.move_base(job.db, workspace, task.base or workspace.base)
        ref = f"refs/heads/{workspace.branch}"
        git.run(path, *flags, "update-ref", "-m", f"pcc-task: {task.id}", ref, result.tip, head)
    return True


def _hidden_edits(workspace: Workspace, result: Result) -> list[str]:
    """Return the files that RESULT changes in which a clean filter hides something from git."""
    checkout = workspace.checkout
    return filters.lossy(checkout, (change.path for change in result.changes)) if checkout else []


def _would_replace_ignored(directory: str, result: Result) -> bool:
    """Return whether an ignored file is in the way. git itself protects every other kind."""
    added = (change.path for change in result.changes if change.old_mode == quarantine.ABSENT)
    there = [path for path in added if os.path.lexists(os.path.join(directory, path))]
    return bool(ignored_among(directory, there))


def _explain(job: Job, result: Result, workspace: Workspace, flagged: list[str]) -> None:
    if result.leaks:
        where = log.listed(map(" in ".join, result.leaks), SHOWN)
        reason = job.log.secrets.mask(
            f"its result holds a secret ({where}), so nothing was committed. "
            f"The files are in {workspace.path}: take it out, then commit them"
        )
        outcome = job.task.outcome
        job.save(reason=reason, outcome=FAILED if outcome == SUCCEEDED else outcome)
    else:
        for name, commit in result.others.items():
            ref = snapshots.keep(job.repo.root, workspace.name, commit)
            job.log.warn(f"The agent also left work on {name}. It is kept as {ref}.")
    if flagged:
        job.log.warn(f"Look at these before it lands: {log.listed(flagged, SHOWN)}.")
    for changes, why in (
        (result.ignored, "git ignores them"),
        (result.in_submodules, "they are in a submodule"),
    ):
        if changes:
            paths = (c.path + " (deleted)" * (c.mode == quarantine.ABSENT) for c in changes)
            named = log.listed(paths, SHOWN)
            job.log.warn(f"In the workspace but not committed, as {why}: {named}.")


def hold(job: Job) -> Hold | None:
    """Why the ended task's workspace must not land unless a person accepts that."""
    task = job.task
    reasons = (
        [] if task.outcome == SUCCEEDED else [f"its task ended as {task.outcome} ({task.reason})"]
    )
    if flagged := json.loads(task.flagged):
        named = log.listed(flagged, SHOWN)
        reasons.append(f"its task changed {named}, which could run code on this machine")
    kind = holds.RISKY_CHANGES if flagged else holds.TASK_FAILED
    return Hold(kind, ", and ".join(reasons)) if reasons else None
