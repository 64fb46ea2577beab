"""What a task was asked to do. It names secrets and never holds one, so it can be stored."""

import json
import os
from contextlib import suppress
from typing import Any, NamedTuple

from pcc_common import places
from pcc_common.errors import PccError
from pcc_common.state import workspaces
from pcc_common.state.store import Store
from pcc_common.system import files
from pcc_task.state import tasks
from pcc_task.state.tasks import Task

SPEC = "spec.json"


class Access(NamedTuple):
    """Who the agent commits as, and what it was given to reach private code."""

    git_user: str
    git_email: str
    ssh_key: str | None = None
    npm_registry: str | None = None
    github: bool = False
    secrets: tuple[str, ...] = ()


class BoxNeeds(NamedTuple):
    """What a task's box must be."""

    provider: str | None = None
    duration: float | None = None
    gpu: bool = False
    compliance: str | None = None
    edge: bool = False
    no_network: bool = False
    allow_hosts: tuple[str, ...] = ()
    stored_flags: tuple[str, ...] = ()
    """All of the above as flags, in a request that an earlier release stored."""

    def choice_flags(self) -> list[str]:
        """Return the flags by which pcc-sandbox chooses a provider."""
        values = {
            "provider": self.provider,
            "duration": self.duration,
            "compliance": self.compliance,
        }
        flags = [f"--{name}={value}" for name, value in values.items() if value]
        return flags + ["--gpu"] * self.gpu + ["--edge"] * self.edge

    def flags(self) -> list[str]:
        """Return the flags for `pcc-sandbox create`."""
        hosts = [f"--allow-host={host}" for host in self.allow_hosts]
        network = ["--no-network"] * self.no_network + hosts
        return [*self.choice_flags(), *network, *self.stored_flags]


class Spec(NamedTuple):
    prompt: str
    agent: str
    """An adapter's name, `command`, or `none` for a dry run."""
    timeout: float
    checkout: str
    """Where `run` was called."""
    access: Access
    command: str | None = None
    model: str | None = None
    carried: tuple[str, ...] = ()
    """Files of the checkout that go in as they are there, committed or not."""
    workspace_flags: tuple[str, ...] = ()
    box: BoxNeeds = BoxNeeds()
    max_concurrent: int = 1
    fail_fast: bool = False
    template: str | None = None
    pool: str | None = None
    land: bool = False
    test: str | None = None
    repairs: int = 0
    """How many repairs --land may start for it."""
    keep_prompt: bool = False
    history: int = 0
    base: str | None = None
    """--base, as it was given."""
    variables: tuple[tuple[str, str], ...] = ()
    """For the agent's environment. They are stored, so none may be a secret."""
    in_workspace: bool = False
    """A repair by a session's own agent, which needs no box and no credentials."""
    setup: str | None = None
    """The setting `task.setup`."""

    def dump(self) -> str:
        nested = {"access": self.access._asdict(), "box": self.box._asdict()}
        # Earlier releases read `box_flags`.
        return json.dumps(self._asdict() | nested | {"box_flags": self.box.flags()})

    def store(self, task: Task) -> None:
        places.folder("tasks", task.id)
        files.replace(task.file(SPEC), self.dump().encode(), mode=0o600)

    @classmethod
    def of(cls, task: Task) -> "Spec":
        if not (text := files.read(task.file(SPEC))):
            raise PccError(f"{task.file(SPEC)} is gone. Run `pcc task kill --force {task.name}`.")
        stored = json.loads(text)
        box = stored.get("box") or {"stored_flags": stored.get("box_flags", ())}
        nested: dict[str, Any] = {
            "access": Access(**_known(stored["access"], Access._fields)),
            "box": BoxNeeds(**_known(box, BoxNeeds._fields)),
        }
        return cls(**_known(stored, cls._fields) | nested)


def _known(stored: dict[str, Any], fields: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in stored.items() if name in fields}


def kept(task: Task) -> Spec | None:
    """Return the task's request, if it is still stored."""
    return Spec.of(task) if os.path.exists(task.file(SPEC)) else None


def forget(db: Store, task: Task) -> None:
    with suppress(FileNotFoundError):
        os.unlink(task.file(SPEC))
    db.update("tasks", task.id, {"has_prompt": False})


def forget_finished(db: Store, repo_key: str) -> None:
    """Delete the requests that were kept for work which has since landed or been discarded."""
    for task in tasks.select(db, f"repo = ? AND has_prompt AND NOT {tasks.UNSETTLED}", repo_key):
        if task.path:
            workspace = workspaces.by_id(db, task.workspace or "")
            if not workspace or not workspace.is_open:
                forget(db, task)
