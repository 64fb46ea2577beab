"""Boxes as virtual machines in E2B's cloud."""

import math
import os
import re
import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from pcc_common.config import Config
from pcc_common.errors import PccError
from pcc_common.system import log
from pcc_sandbox import provider, settings
from pcc_sandbox.channels.async_bridge import interruptibly
from pcc_sandbox.channels.base64_channel import Armour
from pcc_sandbox.provider import (
    BoxLocation,
    BoxRequest,
    Capabilities,
    Metrics,
    Provider,
    State,
    Unavailable,
)
from pcc_sandbox.retries import STATUSES, AtCapacity, TransientError, retried

if TYPE_CHECKING:
    from e2b import Sandbox

WORKDIR, USER = "/work", "user"
_SH = ["/bin/sh", "-c"]
_LABEL = "pcc.box"
_TIME_TO_SET_UP = 60
_NO_KEY = "E2B_API_KEY is not set. Export a key from e2b.dev."


class E2B:
    def __init__(self) -> None:
        self._connected: dict[str, Sandbox] = {}

    def offer(self, config: Config, network: bool) -> Capabilities:
        if not os.environ.get("E2B_API_KEY"):
            raise Unavailable(_NO_KEY)
        return Capabilities("vm", "open" if network else "none", config.get(settings.E2B_RATE))

    def foresee(self, config: Config, box_id: str) -> BoxLocation:
        return BoxLocation({"box": box_id}, "", "")

    def create(self, config: Config, wish: BoxRequest) -> BoxLocation:
        sandbox = _create(config.get(settings.E2B_TEMPLATE), wish, config.get(settings.RETENTION))
        with _sdk("set the sandbox up", Unavailable):
            said = sandbox.commands.run('id -u; echo "$HOME"', user=USER, shell=_SH).stdout
            uid, home = said.splitlines()
            set_up = f"mkdir -p {WORKDIR} && chown {int(uid)} {WORKDIR}"
            sandbox.commands.run(set_up, user="root", shell=_SH)
            if wish.lifetime < _TIME_TO_SET_UP:
                sandbox.set_timeout(math.ceil(wish.lifetime))
        name = sandbox.sandbox_id
        return BoxLocation({"sandbox": name}, WORKDIR, home, f"the paused E2B sandbox {name}")

    @retried
    def ends_at(self, place: BoxLocation) -> float:
        with _sdk("ask about the box") as sdk:
            return sdk.get_info(place.handle["sandbox"]).end_at.timestamp()

    @retried
    def state(self, place: BoxLocation) -> State:
        from e2b import NotFoundException

        with _sdk("ask about the box") as sdk:
            try:
                state = sdk.get_info(place.handle["sandbox"]).state
            except NotFoundException:
                return "gone"
        return "paused" if state.value == "paused" else "running"

    @retried
    def shell(self, place: BoxLocation) -> provider.Channel:
        name = place.handle["sandbox"]
        with _sdk("run a command in the box") as sdk:
            if name not in self._connected:
                # Connecting lengthens the lifetime to five minutes, unless told otherwise.
                left = sdk.get_info(name).end_at.timestamp() - time.time()
                self._connected[name] = sdk.connect(name, timeout=max(int(left), 1))
            return _Command(self._connected[name])

    def metrics(self, place: BoxLocation) -> Metrics:
        with _sdk("measure the box") as sdk:
            samples = sdk.get_metrics(place.handle["sandbox"])
        if not samples:
            return Metrics()
        return Metrics(samples[-1].cpu_used_pct, samples[-1].mem_used, samples[-1].disk_used)

    @retried
    def extend(self, place: BoxLocation, expires_at: float) -> float:
        with _sdk("extend the box") as sdk:
            sdk.set_timeout(place.handle["sandbox"], _seconds_until(expires_at))
            granted = sdk.get_info(place.handle["sandbox"]).end_at.timestamp()
        # The two clocks never quite agree.
        return granted if granted < expires_at - 30 else expires_at

    def pause(self, place: BoxLocation) -> None:
        with _sdk("pause the box") as sdk:
            sdk.pause(place.handle["sandbox"])

    @retried
    def resume(self, place: BoxLocation, expires_at: float) -> None:
        from e2b.exceptions import GuestUnresponsiveException

        name, seconds = place.handle["sandbox"], _seconds_until(expires_at)
        with _sdk("resume the box") as sdk:
            try:
                sdk.connect(name, timeout=seconds)
            except GuestUnresponsiveException:
                log.say("the box hung as it was paused, so it starts again with only its files.")
                sdk.connect(name, timeout=seconds, on_resume="reboot")

    def stop(self, place: BoxLocation) -> None:
        self.pause(place)

    @retried
    def remove(self, place: BoxLocation) -> None:
        with _sdk("kill the box") as sdk:
            if name := place.handle.get("sandbox") or _labelled(sdk, place.handle["box"]):
                sdk.kill(name)


def _labelled(sdk: type["Sandbox"], box_id: str) -> str | None:
    from e2b import SandboxQuery

    pages = sdk.list(SandboxQuery(metadata={_LABEL: box_id}))
    while pages.has_next:
        for found in pages.next_items():
            if found.metadata.get(_LABEL) == box_id:
                return found.sandbox_id
    return None


@retried
def _create(template: str, wish: BoxRequest, retention: float) -> "Sandbox":
    with _sdk("create a sandbox", Unavailable) as sdk:
        create = partial(
            sdk.create,
            template,
            metadata={_LABEL: wish.id},
            envs={"PCC_BOX": wish.id},
            allow_internet_access=wish.network,
            lifecycle={
                "on_timeout": {"action": "pause", "mode": "filesystem"},
                "paused_retention": max(math.ceil(retention), 3600),
            },
        )
        try:
            seconds = max(math.ceil(wish.lifetime), _TIME_TO_SET_UP)
            return create(timeout=seconds, idempotency_key=wish.id)
        except Exception as error:
            # The free plan gives an hour, and says so only by refusing more.
            if not (cap := re.search(r"greater than (\d+) hours?", str(error))):
                raise
            return create(timeout=int(cap[1]) * 3600, idempotency_key=f"{wish.id}-capped")


class _Command:
    def __init__(self, sandbox: "Sandbox") -> None:
        self._armour = Armour()
        # Without timeout=0 the SDK gives a command one minute.
        self._handle = sandbox.commands.run(
            f"exec {shlex.join(self._armour.argv)}",
            background=True,
            user=USER,
            stdin=True,
            timeout=0,
            retain_output=False,
            shell=_SH,
        )

    def write(self, data: bytes) -> None:
        with _sdk("send input", BrokenPipeError):
            self._handle.send_stdin(data, request_timeout=0)

    def end_input(self) -> None:
        with _sdk("end the input", BrokenPipeError):
            self._handle.close_stdin()

    def read(self) -> Iterator[tuple[int, bytes]]:
        events = interruptibly(iter(self._handle))
        texts = (
            (provider.STDOUT if out else provider.STDERR, out or err) for out, err, _ in events
        )
        # A stream that breaks leaves no status, and that is how it is reported.
        with suppress(ConnectionAbortedError), _sdk("read output", ConnectionAbortedError):
            yield from self._armour.unwrap(texts)

    def status(self) -> int | None:
        return self._armour.status

    def close(self) -> None:
        # After a signal the stream is still being read, and ends with its command.
        with suppress(ValueError):
            self._handle.disconnect()


def _seconds_until(moment: float) -> int:
    return max(math.ceil(moment - time.time()), 1)


@contextmanager
def _sdk(doing: str, kind: type[Exception] = PccError) -> Iterator[type["Sandbox"]]:
    if not os.environ.get("E2B_API_KEY"):
        raise PccError(_NO_KEY, code="no_key")
    from e2b import AuthenticationException, Sandbox
    from e2b.exceptions import RateLimitException

    try:
        yield Sandbox
    except PccError:
        raise
    except AuthenticationException as error:
        raise kind("E2B refuses E2B_API_KEY. Export a valid key.") from error
    # The SDK lets the errors of two HTTP libraries through, beside its own.
    except Exception as error:
        cause = str(error).strip().rstrip(".")[:300]
        if issubclass(kind, PccError) and _may_pass(error):
            kind = AtCapacity if isinstance(error, RateLimitException) else TransientError
        raise kind(f"cannot {doing} at E2B: {cause}. Check your plan and network.") from error


def _may_pass(error: Exception) -> bool:
    """Whether ERROR is worth another try.

    The SDK retries a refusal itself, but for less than a second, and never a cut connection.
    """
    import httpx  # The SDK's own client.
    from e2b.exceptions import RateLimitException, ServiceBusyException

    kinds = (httpx.TransportError, RateLimitException, ServiceBusyException)
    return isinstance(error, kinds) or getattr(error, "status_code", None) in STATUSES


PROVIDER: Provider = E2B()
