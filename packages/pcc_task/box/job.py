"""One task in the hands of a runner: its row, its log, its workspace and its box."""

import time
from datetime import datetime

from pcc_common import errors
from pcc_common.config import Config
from pcc_common.errors import PccError
from pcc_common.state import holds, workspaces
from pcc_common.state.holds import Hold
from pcc_common.state.store import Store
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import repos
from pcc_task.box.boxes import Box
from pcc_task.children import SESSION, Children
from pcc_task.settings import GRACE
from pcc_task.state import task_log, tasks
from pcc_task.state.spec import Spec
from pcc_task.state.tasks import Task


class Job:
    def __init__(self, db: Store, task: Task) -> None:
        self.db = db
        self.task = task
        self.spec = Spec.of(task)
        self.repo = repos.known_as(task.repo)
        self.config = Config(self.repo)
        self.log = task_log.Writer(task)
        self.children = Children(self.repo.root, self.log.warn)

    def save(self, **changes: object) -> None:
        self.task = tasks.update(self.db, self.task, **changes)

    def must_stop(self) -> bool:
        self.task = tasks.by_id(self.db, self.task.id)
        return self.task.stop is not None

    @property
    def box(self) -> Box:
        assert self.task.box
        return Box(self.task.box, self.children)

    @property
    def lifetime(self) -> float:
        """How long its box must live for the work to be fetched well after the agent's timeout."""
        return self.spec.timeout + self.config.get(GRACE)

    def wake_box(self) -> None:
        box = self.box.wake(self.lifetime)
        paused = time.time() - (self.task.box_paused_at or time.time())
        self.save(
            box_until=datetime.fromisoformat(box["expires_at"]).timestamp(),
            box_paused=self.task.box_paused + max(paused, 0),
            box_paused_at=None,
        )

    def fail(self, error: Exception) -> None:
        known = errors.explain(error)
        self.save(
            stage=tasks.CLOSING,
            outcome=tasks.FAILED,
            fault=self.log.secrets.mask(str(known)),
            fault_status=max(known.status, errors.USAGE),
        )

    def set_prompt(self, text: str) -> None:
        self.spec = self.spec._replace(prompt=text)
        self.spec.store(self.task)

    def find_workspace(self) -> Workspace | None:
        return workspaces.by_id(self.db, self.task.workspace) if self.task.workspace else None

    @property
    def workspace(self) -> Workspace:
        if found := self.find_workspace():
            return found
        raise PccError("its workspace is gone. Run the task again.")

    def adopt(self, workspace_id: str) -> None:
        with self.db.transaction():
            self.save(workspace=workspace_id)
            workspace = self.workspace
            self.save(name=workspace.name, base=self.task.base or workspace.base)
            self.hold(Hold(holds.TASK_RUNNING, "its task is still running"))

    def hold(self, why: Hold | None) -> None:
        if workspace := self.find_workspace():
            workspaces.set_hold(self.db, workspace, why)

    def replace_workspace(self) -> None:
        old, name = self.find_workspace(), self.task.name
        assert self.task.base
        self.hold(None)
        flags = [f"--like={self.task.name}", f"--base={self.task.base}", "--no-setup"]
        flags += [f"--target={old.target}"] if old and old.target else []
        self.adopt(self.children.ask(SESSION, "create", *flags)[0]["id"])
        self.log.warn(
            f"The workspace {name} was used or removed meanwhile, "
            f"so the result goes to {self.task.name}."
        )
