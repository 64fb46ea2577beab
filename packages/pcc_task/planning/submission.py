"""Putting a batch of tasks in the queue."""

import json
import os
import re
import statistics
import time
from collections.abc import Iterable, Mapping
from itertools import count

from pcc_common import config
from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.state import sessions, store, workspaces
from pcc_common.state.store import Store
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log
from pcc_common.vcs import git
from pcc_common.work import branches, snapshots
from pcc_task.masking import Secrets
from pcc_task.planning import ordering
from pcc_task.planning.ordering import Order
from pcc_task.planning.plans import Prompt
from pcc_task.state import budgets, tasks
from pcc_task.state.spec import Spec
from pcc_task.state.tasks import Task

_NAME_LENGTH = 32
_RESERVED = ("all", "HEAD")


def blank(caller: Caller, spec: Spec, budget: float | None) -> Task:
    """Return a row with what all the tasks of one run have in common."""
    past = budgets.past_costs(caller.db.require(tasks.SCHEMA), caller.repo.key, spec.agent)
    return Task(
        id="",
        repo=caller.repo.key,
        name="",
        batch="",
        title="",
        agent=spec.agent,
        status=tasks.QUEUED,
        created_at=0,
        land=spec.land,
        budget=budget,
        estimate=round(statistics.median(past), 4) if past else None,
        # git's settings need not be UTF-8, and the store's text must be.
        git_user=log.printable(spec.access.git_user),
        git_email=log.printable(spec.access.git_email),
    )


def submit(
    caller: Caller,
    prompts: list[Prompt],
    order: Order,
    spec: Spec,
    templates: Mapping[str | None, Task],
    secrets: Secrets,
) -> list[Task]:
    """Queue a task for each prompt. TEMPLATES has what those of each provider have in common."""
    db, repo, batch = caller.db.require(tasks.SCHEMA), caller.repo, store.new_id("batch")
    refs = git.text(repo.key, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()
    made = []
    with db.transaction():
        in_use = {ref.partition("/")[0] for ref in refs}
        in_use |= {w.name for w in workspaces.open_in(db, repo.key)}
        in_use |= {
            task.name for task in tasks.select(db, f"repo = ? AND {tasks.UNSETTLED}", repo.key)
        }
        used = db.execute("SELECT name FROM tasks WHERE repo = ?", [repo.key])
        taken = in_use | {name for (name,) in used} | sessions.names_used(db, repo.key)
        taken |= {p.name for p in prompts if p.name}
        for prompt in prompts:
            title = secrets.mask(prompt.title)
            if prompt.name in in_use:
                raise UsageError(f"the name {prompt.name} is in use. Choose another.")
            name = prompt.name or free_name(title, taken)
            taken.add(name)
            in_use.add(name)
            template = templates[prompt.provider]
            task = template._replace(id=store.new_id("task"), name=name, batch=batch, title=title)
            made.append(task._replace(created_at=time.time()))
        awaited = {earlier for after in order.after for earlier in after}
        for index, prompt in enumerate(prompts):
            before = (made[e] if isinstance(e, int) else e for e in order.after[index])
            after = {earlier.id: earlier.name for earlier in before}
            in_plan = bool(after) or index in awaited
            made[index] = task = made[index]._replace(after=json.dumps(after), has_prompt=in_plan)
            box = spec.box._replace(provider=prompt.provider)
            spec._replace(prompt=prompt.text, carried=prompt.carried, box=box).store(task)
            db.insert("tasks", task._asdict())
    return made


def submit_repair(
    db: Store,
    workspace: Workspace,
    spec: Spec,
    budget: float | None = None,
    batch: str | None = None,
) -> Task:
    """Queue a task that works on WORKSPACE's files as they are. No BATCH means one of its own."""
    original = tasks.of_workspace(db.require(tasks.SCHEMA), workspace.id)
    task = Task(
        id=store.new_id("task"),
        repo=workspace.repo,
        name=workspace.name,
        batch=batch or store.new_id("batch"),
        title=f"Repair {workspace.name}",
        agent=spec.agent,
        status=tasks.QUEUED,
        created_at=time.time(),
        rate=original.rate if original else 0,
        budget=budget,
        workspace=workspace.id,
        repair_of=workspace.id,
        path=workspace.path,
        branch=workspace.branch,
        git_user=log.printable(spec.access.git_user),
        git_email=log.printable(spec.access.git_email),
    )
    spec._replace(carried=(), land=False).store(task)
    with db.transaction():
        db.insert("tasks", task._asdict())
        if original:
            db.execute("UPDATE tasks SET repairs = repairs + 1 WHERE id = ?", [original.id])
    return task


def checked_name(name: str) -> str:
    if name in _RESERVED or workspaces.is_scratch(name):
        raise UsageError(f"{name!r} is reserved. Choose another name.")
    if not re.fullmatch(r"\w[\w.-]{0,59}", name) or re.search(r"\.\.|\.(lock)?$", name):
        raise UsageError(f"{name!r} cannot name a task. Use up to 60 letters, digits, - and _.")
    return name


def workspace_flags(caller: Caller, base: str | None, target: str | None) -> tuple[str, ...]:
    """Return the flags for `pcc-session create`, which may run when HEAD means something else."""
    top = caller.checkout.path
    if not (commit := git.commit(top, base or "HEAD")):
        raise UsageError(
            f"{base} is not a commit. Give --base one that is."
            if base
            else "this repository has no commit yet. Make a first one, then try again."
        )
    if target and not branches.tips(caller.repo, target):
        raise UsageError(f"there is no branch named {target!r}. Give --target one that exists.")
    # By its name, so that a task which waits its turn starts from what has landed meanwhile.
    branch = (
        git.ask(top, "rev-parse", "--symbolic-full-name", base) if base else caller.checkout.branch
    )
    start = commit if branch in (None, "", "HEAD") else branch if base else f"refs/heads/{branch}"
    flags = [f"--base={start}", *([f"--target={target}"] if target else [])]
    # What the worktree template makes would not go to the box, but submodules must.
    has_submodules = os.path.exists(os.path.join(top, ".gitmodules"))
    return (*flags, *([] if has_submodules else ["--no-setup"]))


def free_name(title: str, taken: set[str]) -> str:
    stem = ordering.slug(title)
    if len(stem) > _NAME_LENGTH:
        stem = stem[: _NAME_LENGTH + 1].rpartition("-")[0] or stem[:_NAME_LENGTH]
    stem = "task" if not stem or stem in _RESERVED or workspaces.is_scratch(stem) else stem
    names = (f"{stem}-{n}" if n > 1 else stem for n in count(1))
    return next(name for name in names if name not in taken)


def warn_of_what_stays(caller: Caller, carried: set[str], plans: Iterable[str]) -> None:
    """Name the uncommitted files, but for those CARRIED, and PLANS and settings, which are read."""
    if (top := caller.checkout.path) == caller.repo.key:
        return
    files = (os.path.realpath(os.path.join(caller.directory, plan)) for plan in plans)
    used = {*carried, config.REPO_FILE, *(os.path.relpath(file, top) for file in files)}
    if left := [one.path for one in snapshots.changes(caller.checkout) if one.path not in used]:
        named = log.listed(left)
        log.say(f"Uncommitted work does not go along: {named}. Commit it if the task needs it.")
