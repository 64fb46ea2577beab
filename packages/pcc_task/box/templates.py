"""A task's template. pcc-sandbox sets the box up; what needs the source or a credential is here."""

from datetime import datetime

from pcc_common.output import Record
from pcc_common.settings.shared import BOX_SETUP
from pcc_task.box import home_archive
from pcc_task.box.job import Job
from pcc_task.children import SANDBOX
from pcc_task.state.spec import Spec

_OF_PACKAGE_MANAGERS = ("NPM_", "YARN_", "PIP_", "UV_", "POETRY_")


def checked(name: str | None, directory: str) -> str | None:
    """Return NAME if there is such a template. It is checked once, before anything is made."""
    if name is not None:
        SANDBOX.records("templates", "show", "--", name, directory=directory)
    return name


def name_of(spec: Spec) -> str | None:
    """Return the template that sets the box up: that of --template, else that of `task.setup`."""
    return spec.template or (BOX_SETUP.key if spec.setup else None)


def create_flags(job: Job) -> list[str]:
    """Return the flags for `pcc-sandbox create`. The lock files are those of the task's base."""
    if not (name := name_of(job.spec)):
        return []
    flags = [f"--template={name}", f"--repo={job.workspace.path}"]
    return flags + ["--no-setup"] * _may_fetch_private_code(job.spec)


def _may_fetch_private_code(spec: Spec) -> bool:
    """Return whether set-up needs the task's credentials, and so must never reach the cache."""
    access = spec.access
    by_name = any(name.upper().startswith(_OF_PACKAGE_MANAGERS) for name in access.secrets)
    return bool(access.npm_registry or access.ssh_key or access.github or by_name)


def charge_for_set_up(job: Job, box: Record) -> None:
    if name_of(job.spec):
        job.save(box_since=datetime.fromisoformat(box["created_at"]).timestamp())


def finish(job: Job) -> None:
    if not (name := name_of(job.spec)):
        return
    if _may_fetch_private_code(job.spec):
        job.log.say(f"Setting up {name} with your credentials, and so with no cache.")
    after_it = [job.spec.setup] if job.spec.template and job.spec.setup else []
    script = ("sh", "-c", home_archive.script("set_up"), "sh", *after_it)
    argv = ("exec", "--no-log", job.box.id, "--", *script)
    job.children.finish(job.children.start(SANDBOX, *argv), job.must_stop)
