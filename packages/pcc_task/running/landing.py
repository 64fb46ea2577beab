"""Sending the results of `run --land` through `pcc-merge land`, and storing what it says."""

import json
import os
import signal
import tempfile
import time
from collections.abc import Callable
from contextlib import closing

from pcc_common import errors
from pcc_common.output import Record
from pcc_common.settings.shared import NOTIFY
from pcc_common.state import store, workspaces
from pcc_common.state.store import Store
from pcc_common.system import children, files, log
from pcc_common.tools import Reply
from pcc_common.vcs import repos
from pcc_task.box.job import Job
from pcc_task.children import MERGE
from pcc_task.running import ending
from pcc_task.state import tasks
from pcc_task.state.spec import Spec
from pcc_task.state.tasks import LANDED, PR_OPEN, REPAIRING, Task

_FILE = "landing.json"
_LAUNCHES = 3
"""How often to start a `land` that keeps being killed."""


def last(task: Task) -> Record:
    """Return the record of the task's last landing."""
    found: Record = json.loads(files.read(task.file(_FILE)) or "{}")
    return found


def _builds_on_a_workspace(db: Store, task: Task, spec: Spec) -> bool:
    """Return whether --base named a workspace that may land, whose commits then go along."""
    found = workspaces.on_branch(db, task.repo, spec.base) if spec.base else []
    return any(workspace.is_open and not workspace.hold for workspace in found)


class Landing:
    """One `land` for all the results that are waiting and came from one provider."""

    def __init__(self, waiting: list[Task], release: Callable[[str], None]) -> None:
        """Take the tasks. RELEASE is called with the id of each as soon as it has a verdict."""
        self.members = {t.workspace: t for t in waiting if t.provider == waiting[0].provider}
        self._release = release
        self._child: children.Child | None = None
        self._cancelled = False

    def cancel(self) -> None:
        """End the `land`. Whatever it has not judged yet goes into the next one."""
        if not self._cancelled:
            self._cancelled = True
            self._interrupt()

    def _interrupt(self) -> None:
        if self._child and self._child.poll() is None:
            children.signal_group(self._child.pid, signal.SIGTERM)

    def run(self) -> None:
        with closing(store.connect()) as db:
            problem = self._land_all(db)
            for task in [] if self._cancelled else list(self.members.values()):
                self._store(db, task, {"status": "blocked", "reason": problem})

    def _land_all(self, db: Store) -> str:
        """Land the members. Returns why any are left without a verdict."""
        try:
            for _ in range(_LAUNCHES):
                reply = self._land(db)
                if reply.status >= 0 or self._cancelled or not self.members:
                    break
        except (errors.PccError, OSError) as error:
            return str(errors.explain(error))
        return str(reply.error or "`pcc land` passed it over.")

    def _land(self, db: Store) -> Reply:
        first = next(iter(self.members.values()))
        spec = Spec.of(first)
        flags = ["--json", f"--box={first.provider}"]
        flags += [f"--test={spec.test}"] if spec.test else []
        flags += ["--carry"] if _builds_on_a_workspace(db, first, spec) else []
        # The person is told once, at the end, and not of each failure that a repair may yet mend.
        settings = {NOTIFY.variable: ":"}
        settings |= {"PCC_LAND_BATCH": "true"}  # Unlike --batch, this goes with land.via=pr.
        settings |= {"PCC_LAND_TEMPLATE": spec.template} if spec.template else {}
        with tempfile.TemporaryFile() as said:
            self._child = child = children.start(
                MERGE.argv("land", *flags, *map(str, self.members)),
                cwd=repos.known_as(first.repo).root,
                env=os.environ | settings,
                stderr=said,
                place="group",
            )
            assert child.stdout
            if self._cancelled:
                self._interrupt()
            try:
                for record in (json.loads(line) for line in child.stdout if line.endswith(b"\n")):
                    if task := self.members.get(record.get("workspace_id", "")):
                        self._store(db, task, record)
                child.wait()
            finally:
                children.end(child)
            said.seek(0)
            return Reply.parse(child.returncode, b"", said.read())

    def _store(self, db: Store, task: Task, record: Record) -> None:
        job = Job(db, tasks.by_id(db, task.id))
        files.replace(task.file(_FILE), json.dumps(record).encode(), mode=0o600)
        reason = record["reason"] and log.printable(record["reason"])
        verdict = {"landing": record["status"], "landing_reason": reason, "landing_at": time.time()}
        if record["status"] in (LANDED, PR_OPEN):
            job.save(**verdict)
            ending.finish(job)
        else:
            job.log.say(f"Not landed ({record['status']}): {reason}")
            job.save(stage=REPAIRING, **verdict)
        del self.members[task.workspace]
        self._release(task.id)
