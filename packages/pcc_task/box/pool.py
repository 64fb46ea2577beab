"""Boxes that were made ahead, labelled `pool=NAME`. One that has had a task never gets another."""

import time
from contextlib import suppress
from datetime import datetime

from pcc_common.errors import PccError, Refused
from pcc_common.output import Record
from pcc_common.state import event_kinds, events
from pcc_task.box.boxes import Box
from pcc_task.box.job import Job
from pcc_task.children import SANDBOX
from pcc_task.state.spec import BoxNeeds


def take(job: Job, hosts: list[str]) -> Record | None:
    """Take a running box of the task's pool that can reach HOSTS, if there is one."""
    if not (pool := job.spec.pool):
        return None
    for box in job.children.ask(SANDBOX, "list", f"--label=pool={pool}"):
        if not (_fits(box, job.spec.box, hosts) and _claim(job, box)):
            continue
        try:
            taken = _for_a_lifetime(job, box)
        except PccError as error:
            job.log.warn(f"Passing over {box['name']} of the pool {pool}: {error}")
            continue
        job.log.say(f"Taking {box['name']} from the pool {pool}.")
        return taken
    job.log.say(f"The pool {pool} has no box that fits, so one is made.")
    return None


def _fits(box: Record, needs: BoxNeeds, hosts: list[str]) -> bool:
    needed = {host.lower() for host in (*hosts, *needs.allow_hosts) if host}
    if needs.no_network or box["network"] == "none":
        reaches = box["network"] == "none" and (needs.no_network or not needed)
    else:
        reaches = box["network"] == "open" or needed <= set(box["allowed_hosts"])
    return (
        reaches
        and not needs.stored_flags
        and box["state"] in ("running", "paused")
        and needs.provider in (None, "auto", box["provider"])
        and "template" not in box["labels"]
    )


def _claim(job: Job, box: Record) -> bool:
    """Claim a box for this task. One task gets it, and gets it again after a crash."""
    db, task = job.db, job.task
    with db.transaction():
        claim = "INSERT OR IGNORE INTO task_pool_claims VALUES (?, ?)"
        if db.execute(claim, [box["id"], task.id]).rowcount:
            data: event_kinds.BoxTaken = {"task": task.id, "box": box["id"]}
            text = f"The task {task.name} took the box {box['name']}."
            events.post(db, task.repo, event_kinds.BOX_TAKEN, text, data=data)
        ours = "SELECT 1 FROM task_pool_claims WHERE box = ? AND task = ?"
        return bool(db.execute(ours, [box["id"], task.id]).fetchone())


def _for_a_lifetime(job: Job, found: Record) -> Record:
    box = Box(found["id"], job.children)
    if found["state"] == "paused":
        found = box.ask("resume")
    left = datetime.fromisoformat(found["expires_at"]).timestamp() - time.time()
    if left >= job.lifetime:
        return found
    # A provider that allows less gives what it can, and the timeout is then shortened.
    with suppress(Refused):
        return box.ask("extend", f"{job.lifetime - left:f}")
    return box.ask("show")
