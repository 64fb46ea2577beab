"""Boxes as batch allocations of a Nomad cluster: native ones under raw_exec, or containers."""

import json
import math
import shlex
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from pcc_common.config import Config
from pcc_common.errors import PccError, Refused
from pcc_sandbox import settings
from pcc_sandbox.channels import guest
from pcc_sandbox.channels.base64_channel import Armour
from pcc_sandbox.nomad import jobs
from pcc_sandbox.nomad.api import Cluster, Exec, Missing
from pcc_sandbox.provider import (
    BoxLocation,
    BoxRequest,
    Capabilities,
    Channel,
    Metrics,
    Provider,
    State,
    Unavailable,
)
from pcc_sandbox.remote.client import Call, Silence, value_of
from pcc_sandbox.retries import TransientError, retried

_TIME_TO_SET_UP = 300


class Nomad:
    def offer(self, config: Config, network: bool) -> Capabilities:
        Cluster(_where(config)).ask("GET", "jobs", per_page=1)
        isolation = jobs.isolation(config, network)
        if isolation == "srt":
            return Capabilities(isolation, "allow_list")
        return Capabilities(isolation, "open" if network else "none")

    def foresee(self, config: Config, box_id: str) -> BoxLocation:
        return BoxLocation(_where(config) | {"job": jobs.name(box_id)}, "", "")

    def create(self, config: Config, wish: BoxRequest) -> BoxLocation:
        handle = self.foresee(config, wish.id).handle
        try:
            handle["allocation"] = jobs.submit(Cluster(handle), config, wish)
        except jobs.Displaced:
            _purge(handle)
            handle["allocation"] = jobs.submit(Cluster(handle), config, wish)
        if config.get(settings.NOMAD_IMAGE):
            if (said := _report(handle, "said")) != "ready":
                raise guest.unfit(said)
            return BoxLocation(handle, guest.WORKDIR, guest.HOME)
        made = value_of(json.loads(_report(handle, "box.json")))
        handle |= made["handle"] | {"command": config.get(settings.NOMAD_COMMAND)}
        return BoxLocation(handle, made["workdir"], made["home"])

    def state(self, place: BoxLocation) -> State:
        try:
            allocation = _allocation(place.handle)
        except Missing:
            # Nomad says the same to a token that may not see it, but refuses such a token here.
            with suppress(Missing):
                Cluster(place.handle).ask("GET", f"job/{place.handle['job']}/summary")
            return "gone"
        if allocation["ClientStatus"] == "unknown":
            _give_up_on_node(place, allocation)
        elif allocation["ClientStatus"] == "lost":
            _purge(place.handle)
        elif allocation["ClientStatus"] in ("pending", "running"):
            if not _is_native(place):
                return "running"
            deadline = f"{place.handle['folder'].rpartition('/')[2]}/deadline"
            is_paused = retried(_file)(place.handle, deadline) == "paused"
            return "paused" if is_paused else "running"
        return "gone"

    def shell(self, place: BoxLocation) -> Channel:
        return retried(_call)(place, "shell") if _is_native(place) else _InContainer(place)

    def metrics(self, place: BoxLocation) -> Metrics:
        if _is_native(place):
            return Metrics(*map(_ask(place, "metrics").get, Metrics._fields))
        path = f"client/allocation/{place.handle['allocation']}/stats"
        used = Cluster(place.handle).ask("GET", path)["ResourceUsage"]
        memory = used["MemoryStats"]
        return Metrics(round(used["CpuStats"]["Percent"], 1), memory["RSS"] or memory["Usage"])

    def extend(self, place: BoxLocation, expires_at: float) -> float:
        seconds = expires_at - time.time()
        if _is_native(place):
            _ask(place, "extend", seconds=seconds)
            return expires_at
        with closing(retried(_exec)(place, guest.argv(f"live_for {math.ceil(seconds)}"))) as call:
            list(call.read())
            if call.status() != 0:
                raise PccError("cannot extend the box. Try again, or fetch your work.")
        return expires_at

    def pause(self, place: BoxLocation) -> None:
        if not _is_native(place):
            raise Refused("cannot pause the box: Nomad cannot freeze a container. Let it run.")
        _ask(place, "pause")

    def resume(self, place: BoxLocation, expires_at: float) -> None:
        _ask(place, "resume", seconds=expires_at - time.time())

    def stop(self, place: BoxLocation) -> None:
        self.remove(place)

    def remove(self, place: BoxLocation) -> None:
        # Nomad itself keeps an allocation's files until it needs the room.
        if _is_native(place):
            with suppress(PccError):
                _call(place, "remove").result()
        _purge(place.handle)


def _where(config: Config) -> dict[str, str]:
    if not (address := config.get(settings.NOMAD_ADDRESS)):
        raise Unavailable("NOMAD_ADDR is not set. Export the address of a Nomad cluster.")
    namespace, region = config.get(settings.NOMAD_NAMESPACE), config.get(settings.NOMAD_REGION)
    return {"address": address, "namespace": namespace or "", "region": region or ""}


def _is_native(place: BoxLocation) -> bool:
    return "folder" in place.handle


def _allocation(handle: dict[str, str]) -> Any:
    return Cluster(handle).ask("GET", f"allocation/{handle['allocation']}")


def _purge(handle: dict[str, str]) -> None:
    with suppress(Missing):
        Cluster(handle).ask("DELETE", f"job/{handle['job']}", purge="true")


def _file(handle: dict[str, str], name: str) -> str:
    path = f"client/fs/cat/{handle['allocation']}"
    content = Cluster(handle).send("GET", path, path=f"{jobs.TASK}/local/{name}")
    # Nomad reports a missing file as that file's content, with status 200.
    return "" if content.startswith(b"stat ") else content.decode(errors="replace").strip()


def _report(handle: dict[str, str], name: str) -> str:
    """Read the file in which the task says how its set-up went."""
    deadline, pause = time.monotonic() + _TIME_TO_SET_UP, 0.05
    while time.monotonic() < deadline:
        allocation = _allocation(handle)
        with suppress(Missing, TransientError):
            if said := _file(handle, name):
                return said
        if allocation["ClientStatus"] not in ("pending", "running"):
            cause = jobs.fault(allocation)
            raise Unavailable(f"the box did not start ({cause}). Check pcc on the node.")
        time.sleep(pause)
        pause = min(pause * 1.2, 1)
    raise Unavailable("the box was placed, but never became ready. Check the node.")


def _give_up_on_node(place: BoxLocation, allocation: dict[str, Any]) -> None:
    """Give the box up if its node is lost for good.

    Raises while the node may yet come back, with the box as it was.
    """
    allowed = allocation["Job"]["TaskGroups"][0]["Disconnect"]["LostAfter"]
    if time.time_ns() < allocation["ModifyTime"] + allowed:
        raise PccError(f"the node {allocation['NodeName']} is out of reach. Wait for it.")
    _purge(place.handle)


def _exec(place: BoxLocation, argv: list[str]) -> Exec:
    return Exec(Cluster(place.handle), place.handle["allocation"], jobs.TASK, argv)


def _call(place: BoxLocation, verb: str, **arguments: object) -> Call:
    link = _exec(place, [*shlex.split(place.handle["command"]), "_serve"])
    try:
        return Call(link, verb, folder=place.handle["folder"], **arguments)
    except Silence as silence:
        cause = link.reason or silence
        kind = Unavailable if "denied" in str(cause) else TransientError
        raise kind(f"cannot reach the box on its node ({cause}). See `nomad status`.") from None


@retried
def _ask(place: BoxLocation, verb: str, **arguments: object) -> Any:
    try:
        return _call(place, verb, **arguments).result()
    except Silence as silence:
        raise TransientError(f"the box's node broke off ({silence}). See `nomad status`.") from None


class _InContainer:
    def __init__(self, place: BoxLocation) -> None:
        # For its end mark: the stream goes on for as long as a child of the shell holds it.
        self._armour = Armour()
        link = self._link = retried(_exec)(place, guest.argv('as_box "$@"', *self._armour.argv))
        self.write, self.end_input, self.close = link.write, link.end_input, link.close

    def read(self) -> Iterator[tuple[int, bytes]]:
        return self._armour.unwrap((n, data.decode("latin-1")) for n, data in self._link.read())

    def status(self) -> int | None:
        return self._armour.status


PROVIDER: Provider = Nomad()
