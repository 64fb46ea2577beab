"""Putting a box's work in the task's workspace."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from pcc_common import git, locks, sessions, snapshots
from pcc_common.workspaces import Workspace
from pcc_task import flagging, quarantine
from pcc_task.boxes import Box
from pcc_task.job import Job
from pcc_task.plans import APM
from pcc_task.quarantine import INERT, Quarantine
from pcc_task.spec import Spec
from pcc_task.tasks import FAILED, SUCCEEDED, Task
from pcc_task.transplant import Result, Transplant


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


def bring_home(job: Job) -> None:
    task = job.task
    assert task.base and task.box_base
    with fetched(task, job.spec, job.box, job.repo.root, _message(job)) as found:
        if not found:
            return
        held, tips = found
        held.directory = _fit_workspace(job).path
        result = Transplant(held, task.base, task.box_base, job.spec.carried).of(
            tips, job.log.secrets
        )
        loose = [*result.ignored, *result.in_submodules]
        if result.tip == task.base and not (loose or result.others or result.leaks):
            return
        flagged = [job.log.secrets.mask(path) for path in flagging.flagged(held, result)]
        if not result.leaks:
            held.release([result.tip, *result.others.values()], task.base)
        workspace = _install(job, held, result)
        if loose:
            held.write_files(loose, workspace.path)
    job.save(
        path=workspace.path,
        branch=workspace.branch,
        files=len(result.changes) + len(loose),
        flagged=json.dumps(flagged),
    )
    _explain(job, result, workspace, flagged)


def _message(job: Job) -> str:
    task = job.task
    partial = task.outcome != SUCCEEDED
    body = f"Partial work: {task.reason}" if partial else task.summary
    return "\n\n".join(filter(None, (task.title, body))) + "\n"


def _fit_workspace(job: Job) -> Workspace:
    """The task's own, unless someone has changed or removed it meanwhile: then a new one."""
    while not _is_fit(job, workspace := job.workspace):
        job.replace_workspace()
    return workspace


def _is_fit(job: Job, workspace: Workspace) -> bool:
    checkout = workspace.checkout
    if not checkout or checkout.branch != workspace.branch or checkout.operation:
        return False
    head = git.commit(checkout.path, "HEAD")
    if head and head == job.task.tip:
        return True
    inside = sessions.select(job.db, "address = ? AND ended_at IS NULL", workspace.id)
    is_free = not any(session.is_live for session in inside)
    return is_free and head == job.task.base and not snapshots.changes(checkout)


def _install(job: Job, held: Quarantine, result: Result) -> Workspace:
    base = job.task.base
    assert base
    while True:
        with locks.hold("repo", job.repo.key):
            if _is_fit(job, workspace := job.workspace):
                if git.commit(workspace.path, "HEAD") == base != result.tip:
                    _check_out(job, held, result, workspace, base)
                return workspace
        job.replace_workspace()


def _check_out(job: Job, held: Quarantine, result: Result, workspace: Workspace, base: str) -> None:
    path = workspace.path
    flags = [*INERT, "-c", "submodule.recurse=false"]
    if result.leaks or any(c.path.casefold().endswith(".gitattributes") for c in result.changes):
        flags += quarantine.without_filters(path)
    if result.leaks:
        # Only the files: the objects stay in quarantine, and go when it does.
        held.directory = path
        held.stage(base, [])
        git.run(path, *flags, "update-index", "-q", "--refresh", env=held.env, check=False)
        git.run(path, *flags, "read-tree", "--reset", "-u", result.tip, env=held.env)
        return
    job.save(tip=result.tip)
    git.run(path, *flags, "read-tree", "--reset", "-u", result.tip)
    note = f"pcc-task: {job.task.id}"
    git.run(
        path, *flags, "update-ref", "-m", note, f"refs/heads/{workspace.branch}", result.tip, base
    )


def _explain(job: Job, result: Result, workspace: Workspace, flagged: list[str]) -> None:
    if result.leaks:
        reason = job.log.secrets.mask(
            f"its result holds a secret ({some(result.leaks)}), so nothing was committed. "
            f"The files are in {workspace.path}: take it out, then commit them"
        )
        outcome = job.task.outcome
        job.save(reason=reason, outcome=FAILED if outcome == SUCCEEDED else outcome)
    else:
        for name, commit in result.others.items():
            ref = snapshots.keep(job.repo.root, workspace.name, commit)
            job.log.warn(f"The agent also left work on {name}. It is kept as {ref}.")
    if flagged:
        job.log.warn(f"Look at these before it lands: {some(flagged)}.")
    for changes, why in (
        (result.ignored, "git ignores them"),
        (result.in_submodules, "they are in a submodule"),
    ):
        if changes:
            named = some([c.path + " (deleted)" * (c.mode == quarantine.ABSENT) for c in changes])
            job.log.warn(f"In the workspace but not committed, as {why}: {named}.")


def some(names: list[str], shown: int = 8) -> str:
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more


def hold(job: Job) -> str | None:
    """Why the ended task's workspace must not land unless a person accepts that."""
    task = job.task
    reasons = [] if task.outcome == SUCCEEDED else [f"its task ended as {task.outcome}"]
    if flagged := json.loads(task.flagged):
        reasons.append(f"its task changed {some(flagged)}, which could run code on this machine")
    return ", and ".join(reasons) or None
