"""A box as a batch job, and the wait until Nomad has placed it. The job holds no secret."""

import json
import math
import shlex
import time
from typing import Any

from pcc_common.config import Config
from pcc_common.system import clock, log
from pcc_sandbox import settings
from pcc_sandbox.channels import guest
from pcc_sandbox.nomad.api import Cluster
from pcc_sandbox.provider import BoxRequest, Unavailable

TASK = "box"
_SECOND = 10**9


class Displaced(Unavailable):
    """The box was given to a node that had died, before Nomad knew that."""


def name(box_id: str) -> str:
    return f"pcc-{box_id}"


def isolation(config: Config, network: bool) -> str:
    """Return the isolation that a box will have.

    It is settled here, because a box is described before it is known where it will run.
    """
    if config.get(settings.NOMAD_IMAGE):
        return "container"
    return "srt" if network and config.get(settings.NATIVE_ISOLATION) == "srt" else "bubblewrap"


def specification(config: Config, wish: BoxRequest) -> dict[str, Any]:
    resources = {
        "CPU": config.get(settings.NOMAD_CPU),
        "MemoryMB": config.get(settings.NOMAD_MEMORY),
        "Devices": [{"Name": "gpu", "Count": 1}] * wish.gpu,
    }
    image = config.get(settings.NOMAD_IMAGE)
    task = {
        "Name": TASK,
        "Resources": resources,
        "KillTimeout": 20 * _SECOND,
        "LogConfig": {"MaxFiles": 1, "MaxFileSizeMB": 1},
        **(_container(image, wish) if image else _native(config, wish)),
    }
    # A second run would be an empty box that nobody uses.
    group = {
        "Name": TASK,
        "Tasks": [task],
        "RestartPolicy": {"Attempts": 0, "Mode": "fail"},
        "ReschedulePolicy": {"Attempts": 0, "Unlimited": False},
        "Disconnect": {
            "LostAfter": round(config.get(settings.NOMAD_LOST_AFTER) * _SECOND),
            "Replace": False,
        },
    }
    return {"ID": name(wish.id), "Type": "batch", "Datacenters": ["*"], "TaskGroups": [group]}


def _native(config: Config, wish: BoxRequest) -> dict[str, Any]:
    command, *words = shlex.split(config.get(settings.NOMAD_COMMAND))
    return {
        "Driver": "raw_exec",
        "Config": {"command": command, "args": [*words, "_hold", json.dumps(wish._asdict())]},
        "Env": {"PCC_NATIVE_ISOLATION": isolation(config, wish.network)},
    }


def _container(image: str, wish: BoxRequest) -> dict[str, Any]:
    report = 'said=$(set_up 2>&1) && live_for "$1" && said=ready; echo "$said" >/local/said'
    main = guest.argv(f"{report}; keep_time", str(math.ceil(wish.lifetime)))
    return {
        "Driver": "docker",
        "User": "0",
        "KillSignal": "SIGKILL",
        "Config": {
            "image": image,
            "entrypoint": main[:2],
            # Nomad would take ${...} for a variable of its own.
            "args": [word.replace("${", "$${") for word in main[2:]],
            "init": True,
            **({} if wish.network else {"network_mode": "none"}),
        },
    }


def submit(cluster: Cluster, config: Config, wish: BoxRequest) -> str:
    """Submit the box's job, and return the id of its allocation once its task has started."""
    # Safe to retry: registering the same job again changes nothing.
    cluster.ask("POST", "jobs", {"Job": specification(config, wish)})
    job, patience = name(wish.id), config.get(settings.NOMAD_QUEUE_TIMEOUT)
    deadline, pause, told = time.monotonic() + patience, 0.05, False
    while True:
        for allocation in cluster.ask("GET", f"job/{job}/allocations"):
            task = (allocation["TaskStates"] or {}).get(TASK, {})
            if task.get("StartedAt") and not task["StartedAt"].startswith("0001"):
                return str(allocation["ID"])
            if allocation["ClientStatus"] not in ("pending", "running"):
                kind = (
                    Displaced if allocation["ClientStatus"] in ("lost", "unknown") else Unavailable
                )
                raise kind(f"the box did not start ({fault(allocation)}). Check the node.")
            break
        else:
            if pause > 0.2 and not told and (lack := _lack(cluster, job)):
                log.say(f"waiting in Nomad's queue: no node has enough {lack} free.")
                told = True
        if time.monotonic() > deadline:
            raise Unavailable(
                f"Nomad did not start the box in {clock.span(patience)}. "
                "Add nodes, or raise nomad.queueTimeout."
            )
        time.sleep(pause)
        pause = min(pause * 1.2, 2)


def fault(allocation: dict[str, Any]) -> str:
    events = (allocation["TaskStates"] or {}).get(TASK, {}).get("Events") or []
    telling = [e for e in events if "Fail" in e["Type"] or e["Type"] == "Terminated"]
    said = telling[-1]["DisplayMessage"] if telling else f"it is {allocation['ClientStatus']}"
    return " ".join(said.split())[:300]


def _lack(cluster: Cluster, job: str) -> str | None:
    """Say which resource the job waits for. Raises if no node could take it, even an empty one."""
    evaluations = cluster.ask("GET", f"job/{job}/evaluations")
    failures = [e["FailedTGAllocs"][TASK] for e in evaluations if e.get("FailedTGAllocs")]
    if not failures:
        return None
    if exhausted := [name for failure in failures for name in failure["DimensionExhausted"] or ()]:
        return str(exhausted[0])
    why = ", ".join(failures[0]["ConstraintFiltered"] or ()) or "none is ready"
    raise Unavailable(f"no node can run the box ({why}). See `nomad node status`.")
