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


def take(job: Job, hosts: list[str]) -> Record | None:
    """A running box of the task's pool that can reach HOSTS, if there is one."""
    if not (pool := job.spec.pool):
        return None
    for box in job.children.ask(SANDBOX, "list", f"--label=pool={pool}"):
        if not (_fits(box, job.spec.box_flags, hosts) and _claim(job, box)):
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


def _fits(box: Record, flags: tuple[str, ...], hosts: list[str]) -> bool:
    def given(flag: str) -> set[str]:
        return {word.partition("=")[2] for word in flags if word.startswith(f"{flag}=")}

    needed = {host.lower() for host in (*hosts, *given("--allow-host")) if host}
    if "--no-network" in flags or box["network"] == "none":
        reaches = box["network"] == "none" and ("--no-network" in flags or not needed)
    else:
        reaches = box["network"] == "open" or needed <= set(box["allowed_hosts"])
    return (
        reaches
        and box["state"] in ("running", "paused")
        and given("--provider") <= {box["provider"], "auto"}
        and "template" not in box["labels"]
    )


def _claim(job: Job, box: Record) -> bool:
    """Of the tasks that ask, in any repository, one gets it, and gets it again after a crash."""
    key, text = f"box_taken:{box['id']}", f"The task {job.task.name} took the box {box['name']}."
    data: event_kinds.BoxTaken = {"task": job.task.id, "box": box["id"]}
    events.post(job.db, job.task.repo, event_kinds.BOX_TAKEN, text, data=data, once=key)
    taken = events.by_key(job.db, key)
    return taken is not None and taken.data["task"] == job.task.id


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
