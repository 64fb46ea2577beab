"""One task in the hands of a runner: its row, its log, its workspace and its box."""

from datetime import datetime

from pcc_common import errors
from pcc_common.config import Config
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
        """Of its box: long enough for the work to be fetched well after the agent has to stop."""
        return self.spec.timeout + self.config.get(GRACE)

    def wake_box(self) -> None:
        box = self.box.wake(self.lifetime)
        self.save(box_until=datetime.fromisoformat(box["expires_at"]).timestamp())

    def fail(self, error: Exception) -> None:
        known = errors.explain(error)
        self.save(
            stage=tasks.CLOSING,
            outcome=tasks.FAILED,
            fault=self.log.secrets.mask(str(known)),
            fault_status=max(known.status, errors.USAGE),
        )

    @property
    def workspace(self) -> Workspace:
        found = workspaces.by_id(self.db, self.task.workspace or "")
        return found or Workspace("", self.task.repo, "", "", "", "", "", "", False, 0, ended_at=0)

    def adopt(self, workspace_id: str) -> None:
        with self.db.transaction():
            self.save(workspace=workspace_id)
            workspace = self.workspace
            self.save(name=workspace.name, base=self.task.base or workspace.base)
            self.hold(Hold(holds.TASK_RUNNING, "its task is still running"))

    def hold(self, why: Hold | None) -> None:
        workspaces.set_hold(self.db, self.workspace, why)

    def replace_workspace(self) -> None:
        old = self.workspace
        assert self.task.base
        self.hold(None)
        flags = [f"--like={self.task.name}", f"--base={self.task.base}", "--no-setup"]
        flags += [f"--target={old.target}"] if old.target else []
        self.adopt(self.children.ask(SESSION, "create", *flags)[0]["id"])
        self.log.warn(
            f"The workspace {old.name} was used or removed meanwhile, "
            f"so the result goes to {self.task.name}."
        )
