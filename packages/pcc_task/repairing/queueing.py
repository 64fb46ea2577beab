"""Choosing who repairs a workspace and where, and putting that in the queue of tasks."""

import json
import time
from typing import NamedTuple

from pcc_common.config import Config
from pcc_common.errors import Refused
from pcc_common.output import Record
from pcc_common.state import sessions, store, workspaces
from pcc_common.state.store import Store
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import repos
from pcc_task import agents, settings
from pcc_task.box import credentials
from pcc_task.planning import submission
from pcc_task.repairing import repairs
from pcc_task.repairing.repairs import Repair
from pcc_task.state import budgets, tasks
from pcc_task.state import spec as specs
from pcc_task.state.spec import Access, BoxNeeds, Spec
from pcc_task.state.tasks import Task

VARIABLE = "PCC_REPAIR"


class Wishes(NamedTuple):
    """What the command line says. By default the agent that did the work repairs it."""

    agent: str | None = None
    command: str | None = None
    model: str | None = None
    timeout: float | None = None
    budget: float | None = None
    provider: str | None = None


def request(db: Store, workspace: Workspace, wishes: Wishes) -> Spec:
    """Return what to ask of the runner. A task's work goes to a box, and never runs outside one."""
    repo = repos.known_as(workspace.repo)
    config, task = Config(repo), tasks.of_workspace(db.require(tasks.SCHEMA), workspace.id)
    spec = (task and specs.kept(task)) or Spec(
        prompt=task.title if task else "",
        agent=task.agent if task else _last_agent(db, workspace) or config.get(settings.AGENT),
        timeout=config.get(settings.TIMEOUT),
        checkout=repo.root,
        access=Access(*credentials.identity(repo.root, None, None)),
        box=BoxNeeds(provider=task and task.provider),
        in_workspace=task is None,
    )
    if wishes.command:
        spec = spec._replace(agent=agents.COMMAND, command=wishes.command, model=None)
    elif wishes.agent and wishes.agent != spec.agent:
        spec = spec._replace(agent=wishes.agent, command=None, model=None)
    if spec.agent in (agents.COMMAND, agents.NONE) and not spec.command:
        raise Refused(
            "its task ran a command, which was not kept. Name who repairs it with --agent or "
            "--command, or run such tasks with --keep-prompt."
        )
    return spec._replace(
        model=wishes.model or spec.model,
        timeout=wishes.timeout or spec.timeout,
        box=spec.box._replace(provider=wishes.provider or spec.box.provider),
    )


def submit(
    db: Store,
    workspace: Workspace,
    landing: Record,
    wishes: Wishes,
    *,
    batch: str | None = None,
    lander: str | None = None,
) -> Task:
    """Queue a repair, and return its task. If one is under way already, return that one's."""
    db.require(repairs.SCHEMA)
    spec = request(db, workspace, wishes)
    budget = _money_left(db, workspace) if wishes.budget is None else wishes.budget
    with db.transaction():
        if (running := repairs.under_way(db, workspace.id)) and running.task:
            return tasks.by_id(db, running.task)
        workspace = workspaces.by_id(db, workspace.id) or workspace
        own = spec._replace(variables=((VARIABLE, landing["status"]),), fail_fast=False)
        task = submission.submit_repair(db, workspace, own, budget, batch)
        repair = Repair(
            id=store.new_id("repair"),
            repo=workspace.repo,
            workspace=workspace.id,
            name=workspace.name,
            how=repairs.WORKSPACE if spec.in_workspace else repairs.BOX,
            agent=spec.agent,
            landing=json.dumps(landing),
            started_at=time.time(),
            task=task.id,
            lander=lander,
        )
        db.insert("repairs", repair._asdict())
    return task


def _last_agent(db: Store, workspace: Workspace) -> str | None:
    latest_first = reversed(sessions.with_address(db, workspace.id))
    return next(filter(None, (agents.of_program(s.program) for s in latest_first)), None)


def _money_left(db: Store, workspace: Workspace) -> float | None:
    """A task and its repairs share the task's budget."""
    task = tasks.of_workspace(db, workspace.id)
    budget = task.budget if task else budgets.task_budget(Config(repos.known_as(workspace.repo)))
    return None if budget is None else max(0, budget - repairs.spent_on(db, workspace.id))
