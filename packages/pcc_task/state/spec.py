"""What a task was asked to do. It names secrets and never holds one, so it can be stored."""

import json
from typing import NamedTuple

from pcc_common.errors import PccError
from pcc_common.system import files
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
    box_flags: tuple[str, ...] = ()
    max_concurrent: int = 1
    fail_fast: bool = False
    template: str | None = None
    pool: str | None = None

    def dump(self) -> str:
        return json.dumps(self._asdict() | {"access": self.access._asdict()})

    @classmethod
    def of(cls, task: Task) -> "Spec":
        if not (text := files.read(task.file(SPEC))):
            raise PccError(f"{task.file(SPEC)} is gone. Run `pcc-task kill --force {task.name}`.")
        stored = json.loads(text)
        access = {name: v for name, v in stored["access"].items() if name in Access._fields}
        known = {name: value for name, value in stored.items() if name in cls._fields}
        known["access"] = Access(**access)
        return cls(**known)
