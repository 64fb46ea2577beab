"""A task's template. pcc-sandbox sets the box up; what needs the source or a credential is here."""

from datetime import datetime

from pcc_common.output import Record
from pcc_task.box import home_archive
from pcc_task.box.job import Job
from pcc_task.children import SANDBOX
from pcc_task.state.spec import Spec

_OF_PACKAGE_MANAGERS = ("NPM_", "YARN_", "PIP_", "UV_", "POETRY_")


def checked(name: str | None, directory: str) -> str | None:
    """Before anything is made, and once for a whole batch."""
    if name is not None:
        SANDBOX.records("templates", "show", "--", name, directory=directory)
    return name


def create_flags(job: Job) -> list[str]:
    """The lock files are the workspace's: the task may start from another commit than yours."""
    if not job.spec.template:
        return []
    flags = [f"--template={job.spec.template}", f"--repo={job.workspace.path}"]
    return flags + ["--no-setup"] * _may_fetch_private_code(job.spec)


def _may_fetch_private_code(spec: Spec) -> bool:
    """Then set-up runs here, with the credentials, and so never reaches the cache."""
    access = spec.access
    by_name = any(name.upper().startswith(_OF_PACKAGE_MANAGERS) for name in access.secrets)
    return bool(access.npm_registry or access.ssh_key or access.github or by_name)


def charge_for_set_up(job: Job, box: Record) -> None:
    if job.spec.template:
        job.save(box_since=datetime.fromisoformat(box["created_at"]).timestamp())


def finish(job: Job) -> None:
    if not job.spec.template:
        return
    if _may_fetch_private_code(job.spec):
        job.log.say(f"Setting up {job.spec.template} with your credentials, and so with no cache.")
    argv = ("exec", "--no-log", job.box.id, "--", "sh", "-c", home_archive.script("set_up"))
    job.children.finish(job.children.start(SANDBOX, *argv), job.must_stop)
