"""A task from its start to its end. Each stage can be cut off at any point, and run again."""

from pcc_common.errors import PccError
from pcc_task.box import credentials
from pcc_task.box.job import Job
from pcc_task.masking import Secrets
from pcc_task.repairing import steps
from pcc_task.results import delivery
from pcc_task.running import ending, monitor, preparing
from pcc_task.running.stage_retry import BoxRetained, run_with_retries
from pcc_task.state.tasks import CLOSING, COLLECTING, PREPARING, UPLOADING, WORKING


def run(job: Job, *, resumed: bool) -> None:
    job.children.outwait_orphans(job.task.file("children.lock"))
    try:
        if job.task.stage in (PREPARING, UPLOADING):
            preparing.set_up(job, resumed)
        elif job.task.stage != CLOSING and not job.spec.in_workspace:
            run_with_retries(job, _take_up)
        if job.task.stage == WORKING and job.spec.in_workspace:
            _work_in_workspace(job)
        elif job.task.stage == WORKING:
            run_with_retries(job, monitor.work)
        if job.task.stage == COLLECTING:
            run_with_retries(job, _collect)
        ending.close(job)
    except BoxRetained:
        pass
    finally:
        job.children.close()


def _work_in_workspace(job: Job) -> None:
    try:
        steps.work_in_workspace(job)
        job.save(stage=CLOSING)
    except Exception as error:
        job.fail(error)


def _take_up(job: Job) -> None:
    job.log.say("Taking the task up again.")
    job.wake_box()
    # This shell's variables may be missing or have other values, and the agent may delete the file.
    known = job.box.secrets()
    try:
        known |= credentials.gather(job.spec).secrets
    except PccError:
        if not known:
            raise
    job.log.secrets = Secrets(known)


def _collect(job: Job) -> None:
    job.log.say("Bringing the work home.")
    delivery.import_result(job)
    job.save(stage=CLOSING)
