"""Boxes as sandboxes in Daytona's cloud, through version 2 of its SDK."""

import importlib.util
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from pcc_common.config import Config
from pcc_common.errors import PccError
from pcc_sandbox import provider, retries, settings
from pcc_sandbox.channels import guest
from pcc_sandbox.channels.async_bridge import done, each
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
from pcc_sandbox.retries import TransientError, retried

if TYPE_CHECKING:
    from daytona import AsyncDaytonaV2Client
    from daytona.v2 import AsyncSandbox

_NO_KEY = "DAYTONA_API_KEY is not set. Export a key from daytona.io."
_NO_SDK = "Daytona's SDK is not installed. Install pcc with its extra, as parallel-cc[daytona]."
_TIME_TO_SET_UP = 300
"""Also how long a sandbox lasts whose creation we never heard the end of."""
_LABEL = "pcc.box"
_PIECE = 512 << 10
_STREAMS = {"stdout": provider.STDOUT, "stderr": provider.STDERR}
_STATES: dict[str, State] = {
    **dict.fromkeys(("pausing", "paused", "stopping", "stopped"), "paused"),
    **dict.fromkeys(("destroying", "destroyed"), "gone"),
}


class Daytona:
    def __init__(self) -> None:
        self._ends: dict[str, float] = {}

    def offer(self, config: Config, network: bool) -> Capabilities:
        if lack := _lack():
            raise Unavailable(lack)
        return Capabilities("vm", "open" if network else "none", config.get(settings.DAYTONA_RATE))

    def foresee(self, config: Config, box_id: str) -> BoxLocation:
        return BoxLocation({"box": box_id}, "", "")

    def create(self, config: Config, wish: BoxRequest) -> BoxLocation:
        sandbox = _create(config.get(settings.DAYTONA_IMAGE), wish)
        place = BoxLocation({"sandbox": sandbox.id}, guest.WORKDIR, guest.HOME)
        try:
            _set_up(sandbox)
            self._ends[sandbox.id] = _end_at(sandbox, time.time() + wish.lifetime)
        except BaseException:
            with suppress(PccError):
                self.remove(place)
            raise
        return place

    def ends_at(self, place: BoxLocation) -> float:
        return self._ends[place.handle["sandbox"]]

    @retried
    def state(self, place: BoxLocation) -> State:
        with _sdk("ask about the box"):
            from daytona import DaytonaNotFoundError

            try:
                sandbox = done(_client().get(place.handle["sandbox"]))
            except DaytonaNotFoundError:
                return "gone"
        if sandbox.state == "error":
            raise PccError(f"Daytona says that the box failed ({sandbox.error}). Kill it.")
        return _STATES.get(sandbox.state, "running")

    @retried
    def shell(self, place: BoxLocation) -> provider.Channel:
        with _sdk("run a command in the box"):
            return _Command(_sandbox(place.handle["sandbox"]))

    @retried
    def metrics(self, place: BoxLocation) -> Metrics:
        with _sdk("measure the box"):
            now = done(_sandbox(place.handle["sandbox"]).metrics())
        cpu = round(100 * now.cpu_utilization * now.cpu_count, 1)
        return Metrics(cpu, now.memory_usage_bytes, now.disk_usage_bytes)

    def extend(self, place: BoxLocation, expires_at: float) -> float:
        return _end_at(_sandbox(place.handle["sandbox"]), expires_at)

    @retried
    def pause(self, place: BoxLocation) -> None:
        with _sdk("pause the box"):
            sandbox = _sandbox(place.handle["sandbox"])
            # Should Daytona's clock run on, it must not delete a box whose own is frozen.
            done(sandbox.update_lifecycle_policy(on_timeout="pause"))
            done(sandbox.pause())

    def resume(self, place: BoxLocation, expires_at: float) -> None:
        # The SDK retries these two itself.
        with _sdk("resume the box"):
            sandbox = done(_client().get(place.handle["sandbox"]))
            done(sandbox.start() if sandbox.state == "stopped" else sandbox.resume())
        self._ends[sandbox.id] = _end_at(sandbox, expires_at)

    def stop(self, place: BoxLocation) -> None:
        self.pause(place)

    @retried
    def remove(self, place: BoxLocation) -> None:
        with _sdk("delete the box") as client:
            from daytona import DaytonaNotFoundError

            name = place.handle.get("sandbox") or _labelled(client, place.handle["box"])
            with suppress(DaytonaNotFoundError):
                if name:
                    done(client.delete(name))


def _labelled(client: "AsyncDaytonaV2Client", box_id: str) -> str | None:
    """Find the sandbox that is labelled with BOX_ID.

    The search lags, and may be switched off. What it misses ends after `_TIME_TO_SET_UP`.
    """
    from daytona.v2 import SearchNotConfiguredError

    with suppress(SearchNotConfiguredError):
        found = done(client.search(labels={_LABEL: box_id})).items
        return next((one.id for one in found if (one.labels or {}).get(_LABEL) == box_id), None)
    return None


@retried
def _create(image: str | None, wish: BoxRequest) -> "AsyncSandbox":
    options: dict[str, Any] = {
        "idempotency_key": wish.id,
        "labels": {_LABEL: wish.id},
        # Left alone, Daytona pauses a sandbox after five minutes, however busy it is.
        "lifecycle_policy": {"timeout_seconds": _TIME_TO_SET_UP, "on_timeout": "delete"},
        **({} if wish.network else {"network_policy": {"block_all": True}}),
    }
    with _sdk("create a sandbox") as client:
        if not wish.gpu:
            return done(client.create(image, persistent=True, **options))
        if not image:
            raise Unavailable("a GPU needs an image of your own. Set daytona.image to its name.")
        return done(client.create_gpu(image, **options))


@retried
def _set_up(sandbox: "AsyncSandbox") -> None:
    with _sdk("set the box up"):
        if sandbox.state != "started":
            done(sandbox.wait(timeout=_TIME_TO_SET_UP))
        process = done(sandbox.process.start(argv=guest.argv("set_up"), user="root"))
        events = list(each(process.stream_logs()))
    if not any(event.type == "state" and event.result.exit_code == 0 for event in events):
        said = "".join(event.frame.data for event in events if event.type == "log").strip()
        raise guest.unfit(said)


@retried
def _end_at(sandbox: "AsyncSandbox", moment: float) -> float:
    """Set the sandbox's end, and return when it will be.

    A plan or an organization may cap the time.
    """
    seconds = max(math.ceil(moment - time.time()), 1)
    with _sdk("set the box's lifetime"):
        update = sandbox.update_lifecycle_policy
        policy = done(update(timeout_seconds=seconds, on_timeout="delete", idle_expiry_seconds=-1))
    return moment - max(seconds - (policy.timeout_seconds or seconds), 0)


class _Command:
    def __init__(self, sandbox: "AsyncSandbox") -> None:
        # For its end mark: the log goes on for as long as a child of the shell holds a stream.
        self._armour = Armour()
        argv = guest.argv('as_box "$@"', *self._armour.argv)
        self._process = done(sandbox.process.start(argv=argv, user="root", stdin="open"))
        self._has_gap = False

    def write(self, data: bytes) -> None:
        try:
            with _sdk("send input"):
                for start in range(0, len(data), _PIECE):
                    done(self._process.write_stdin(data[start : start + _PIECE]))
        except PccError as error:
            # Not to be repeated, as it may have arrived. An end of input would pass for all of it.
            self._has_gap = True
            raise BrokenPipeError from error

    def end_input(self) -> None:
        with suppress(PccError):
            self._end_input()

    @retried
    def _end_input(self) -> None:
        with _sdk("end the input"):
            process = self._process
            done(process.kill(signal="KILL") if self._has_gap else process.close_stdin())

    def read(self) -> Iterator[tuple[int, bytes]]:
        return self._armour.unwrap(self._texts())

    def _texts(self) -> Iterator[tuple[int, str]]:
        """Yield the shell's output.

        A stream that breaks is taken up where it was. One that stays broken leaves no status.
        """
        cursor, failures = None, 0
        while failures < 5:
            try:
                with _sdk("read output"):
                    for event in each(self._process.stream_logs(cursor=cursor)):
                        cursor, failures = event.cursor, 0
                        if event.type == "warning":
                            raise PccError("Daytona dropped some output.", code="gap")
                        if event.type == "log" and event.frame.channel in _STREAMS:
                            yield _STREAMS[event.frame.channel], event.frame.data
                return
            except TransientError:
                time.sleep(0.25 * 2**failures)
                failures += 1
            except Unavailable:
                return

    def status(self) -> int | None:
        return self._armour.status

    def close(self) -> None:
        """Stop reading, and leave the process.

        Deleting it would stop what it left running, and its log expires anyway.
        """


def _lack() -> str | None:
    if not (os.environ.get("DAYTONA_API_KEY") or os.environ.get("DAYTONA_JWT_TOKEN")):
        return _NO_KEY
    return None if importlib.util.find_spec("daytona") else _NO_SDK


@cache
def _client() -> "AsyncDaytonaV2Client":
    """Return the asynchronous client.

    The blocking one cannot be interrupted, and holds up the exit while a stream is open.
    """
    import daytona
    from daytona.v2 import SandboxEventsConfig

    # Daytona's workspaces are no more. What holds sandboxes now is a project.
    project = os.environ.get("DAYTONA_PROJECT_ID") or os.environ.get("DAYTONA_WORKSPACE_ID")
    # One wait is over sooner than a socket for events is open.
    events = SandboxEventsConfig(enabled=False)
    config = daytona.DaytonaConfig(project_id=project or None, events=events)
    return daytona.AsyncDaytona(config).v2


@cache
def _sandbox(name: str) -> "AsyncSandbox":
    with _sdk("find the box") as client:
        return done(client.get(name))


@contextmanager
def _sdk(doing: str) -> Iterator["AsyncDaytonaV2Client"]:
    if lack := _lack():
        raise PccError(lack, code="no_key")
    import daytona
    from daytona import v2

    try:
        yield _client()
    except daytona.DaytonaAuthenticationError as error:
        raise Unavailable("Daytona refuses DAYTONA_API_KEY. Export a valid key.") from error
    except v2.DaytonaError as error:
        cause = str(error).strip().rstrip(".")[:300]
        message = f"cannot {doing} at Daytona: {cause}. Check your plan and network."
        is_cut = isinstance(error, v2.ConnectionError | v2.ClientTimeoutError)
        is_quota = isinstance(error, v2.LimitExceededError)
        if is_cut or (error.status_code in retries.STATUSES and not is_quota):
            raise TransientError(message, error.retry_after_seconds) from error
        raise Unavailable(message) from error


PROVIDER: Provider = Daytona()
