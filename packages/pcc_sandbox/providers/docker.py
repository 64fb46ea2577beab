"""Boxes as containers, on any engine that serves Docker's API."""

import io
import math
import os
import re
import socket
import struct
import tarfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from pcc_common.config import Config
from pcc_common.errors import PccError
from pcc_common.system import log
from pcc_sandbox import provider, settings
from pcc_sandbox.provider import (
    BoxLocation,
    BoxRequest,
    Capabilities,
    Metrics,
    Provider,
    State,
    Unavailable,
)

WORKDIR, HOME, USER = "/work", "/home/box", "1000:1000"
# The container's main process. Commands run as another user, who can neither stop it nor move the
# deadline. A file that is being replaced may be unreadable for a moment.
_KEEPER = """
    while :; do
      if read -r deadline </pcc-deadline; then left=$((deadline - $(date +%s))); else left=1; fi
      [ "$left" -gt 0 ] || exit 0
      sleep $((left < 5 ? left : 5))
    done
"""
_REBUILT_AFTER_DAYS = 30
_NO_HELPER = "Install it, or take it out of Docker's config.json."
_FRAME = struct.Struct("!BxxxI")
"""The stream and the length."""
_SET_UP = f"""
    mkdir -p {WORKDIR} {HOME} && chmod 700 {HOME} 2>/dev/null
    grep -qs '^[^:]*:[^:]*:1000:' /etc/passwd || echo box:x:{USER}::{HOME}:/bin/sh >>/etc/passwd
    chown {USER} {WORKDIR} {HOME}
"""


class Docker:
    def offer(self, config: Config, network: bool) -> Capabilities:
        with _failures("reach Docker", Unavailable):
            _api(_host()).ping()
        return Capabilities("container", "open" if network else "none")

    def foresee(self, config: Config, box_id: str) -> BoxLocation:
        return BoxLocation({"host": _host(), "container": f"pcc-{box_id}", "user": USER}, "", "")

    def create(self, config: Config, wish: BoxRequest) -> BoxLocation:
        handle = self.foresee(config, wish.id).handle
        place = BoxLocation(handle, WORKDIR, HOME, f"container {handle['container']}, at {WORKDIR}")
        with _failures("start a container", Unavailable):
            api = _api(handle["host"])
            limits = api.create_host_config(
                init=True,
                cap_drop=["ALL"],
                cap_add=["CHOWN", "DAC_OVERRIDE"],
                security_opt=["no-new-privileges"],
                network_mode=None if wish.network else "none",
            )
            api.create_container(
                _image(api, config.get(settings.DOCKER_IMAGE)),
                name=handle["container"],
                entrypoint=["/bin/sh", "-c"],
                command=[_KEEPER],
                user="0",
                environment={"PCC_BOX": wish.id},
                labels={"pcc.box": wish.id},
                host_config=limits,
            )
            try:
                self.resume(place, time.time() + max(wish.lifetime, 60))
                place = place._replace(handle=handle | {"user": _set_up(api, place)})
                self.extend(place, time.time() + wish.lifetime)
            except PccError as error:
                raise Unavailable(str(error)) from error
        return place

    def state(self, place: BoxLocation) -> State:
        from docker.errors import NotFound

        with _container(place, "ask Docker about the box") as (api, name):
            try:
                state = api.inspect_container(name)["State"]
            except NotFound:
                return "gone"
        return "paused" if state["Paused"] else "running" if state["Running"] else "stopped"

    def shell(self, place: BoxLocation) -> provider.Channel:
        return _Exec(place, provider.BOOT, place.handle["user"])

    def metrics(self, place: BoxLocation) -> Metrics:
        # A rootless engine without cgroups has no figures to give.
        with suppress(PccError, KeyError), _container(place, "measure the box") as (api, name):
            listed = api.containers(size=True, filters={"name": name})
            disk = listed[0].get("SizeRw") if listed else None
            with suppress(PccError, KeyError, ZeroDivisionError), _failures("measure the box"):
                stats = api.stats(name, stream=False)
                now, before = stats["cpu_stats"], stats["precpu_stats"]
                used = now["cpu_usage"]["total_usage"] - before["cpu_usage"]["total_usage"]
                share = used / (now["system_cpu_usage"] - before["system_cpu_usage"])
                cpu = round(100 * share * now["online_cpus"], 1)
                return Metrics(cpu, stats["memory_stats"]["usage"], disk)
            return Metrics(disk_bytes=disk)
        return Metrics()

    def extend(self, place: BoxLocation, expires_at: float) -> float:
        deadline, archive = f"{math.ceil(expires_at)}\n".encode(), io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            member = tarfile.TarInfo("pcc-deadline")
            member.size = len(deadline)
            tar.addfile(member, io.BytesIO(deadline))
        with _container(place, "set the box's lifetime") as (api, name):
            api.put_archive(name, "/", archive.getvalue())
        return expires_at

    def pause(self, place: BoxLocation) -> None:
        with _container(place, "pause the box") as (api, name):
            api.pause(name)

    def resume(self, place: BoxLocation, expires_at: float) -> None:
        self.extend(place, expires_at)
        with _container(place, "start the box") as (api, name):
            (api.unpause if self.state(place) == "paused" else api.start)(name)

    def stop(self, place: BoxLocation) -> None:
        with _container(place, "stop the box") as (api, name):
            api.stop(name, timeout=0)

    def remove(self, place: BoxLocation) -> None:
        from docker.errors import APIError, NotFound

        with _container(place, "remove the box") as (api, name), suppress(NotFound):
            # podman would give a running container ten seconds' grace.
            with suppress(APIError):
                api.kill(name)
            api.remove_container(name, v=True, force=True)


class _Exec:
    def __init__(self, place: BoxLocation, script: str, user: str) -> None:
        with _container(place, "run a command in the box") as (self._api, name):
            argv, env = ["/bin/sh", "-c", script], {"HOME": HOME, "USER": "box"}
            if user == "0":
                # Claude Code's way to be told that this root is not the machine's.
                env["IS_SANDBOX"] = "1"
            made = self._api.exec_create(name, argv, stdin=True, user=user, environment=env)
            self._id = made["Id"]
            self._stream = self._api.exec_start(self._id, socket=True)
        self._socket = getattr(self._stream, "_sock", self._stream)
        # The SDK's minute is for requests. A command may be silent for longer.
        self._socket.settimeout(None)

    def write(self, data: bytes) -> None:
        self._socket.sendall(data)

    def end_input(self) -> None:
        # Past TLS, whose own `shutdown` would stop decrypting what is still to come.
        socket.socket.shutdown(self._socket, socket.SHUT_WR)

    def read(self) -> Iterator[tuple[int, bytes]]:
        # The SDK's reader polls the socket, and so waits for bytes that TLS has already taken in.
        with suppress(ConnectionResetError), self._socket.makefile("rb") as stream:
            while len(header := stream.read(_FRAME.size)) == _FRAME.size:
                number, size = _FRAME.unpack(header)
                yield number, stream.read(size)

    def status(self) -> int | None:
        # The engine closes the stream first, and notes the status a moment later.
        with suppress(PccError), _failures("get the command's status"):
            for _ in range(200):
                if not (found := self._api.exec_inspect(self._id))["Running"]:
                    return found["ExitCode"] if isinstance(found["ExitCode"], int) else None
                time.sleep(0.05)
        return None

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._stream.close()


def _set_up(api: Any, place: BoxLocation) -> str:
    """Make the box's folders, and return the user who is to run its commands."""
    shell = _Exec(place, _SET_UP, "0")
    shell.end_input()
    said = b"".join(data for _, data in shell.read()).decode(errors="replace").strip()
    status = shell.status()
    shell.close()
    if status == 0:
        return USER
    # Such an engine may have one uid to give: its own, which is unprivileged.
    info = api.info()
    rootless = info.get("Rootless") or "name=rootless" in (info.get("SecurityOptions") or ())
    if rootless and "chown" in said:
        return "0"
    raise Unavailable(
        f"the image cannot be set up ({said[-200:]}). It needs sh and the usual tools."
    )


def _image(api: Any, name: str | None) -> str:
    """Pull or build the image once, and return its name.

    NAME may be a Dockerfile's text, or the agent image.
    """
    from docker.errors import NotFound

    is_ours = not name
    recipe = Path(__file__).parent.with_name("Dockerfile").read_bytes()
    if name and re.search(r"(?im)^\s*FROM\s", name):
        recipe, name = name.encode(), None
    tag = name or f"pcc-agent:{zlib.crc32(recipe):08x}"
    try:
        made = api.inspect_image(tag)["Created"]
    except NotFound:
        log.say(f"{'pulling' if name else 'building'} the image {tag}. This happens once.")
        _get(api, tag, None if name else recipe)
        return tag
    if is_ours and (datetime.now(UTC) - datetime.fromisoformat(made)).days >= _REBUILT_AFTER_DAYS:
        log.say(f"building {tag} again, for new versions of the agents.")
        try:
            with _failures("build it"):
                _get(api, tag, recipe, afresh=True)
        except PccError as error:
            log.say(f"going on with the old image: {error}")
    return tag


def _get(api: Any, tag: str, recipe: bytes | None, *, afresh: bool = False) -> None:
    """Build the image from RECIPE, or without one pull it."""
    if recipe is None:
        progress = api.pull(tag, stream=True, decode=True)
    else:
        source = io.BytesIO(recipe)
        progress = api.build(
            fileobj=source, tag=tag, rm=True, decode=True, nocache=afresh, pull=afresh
        )
    for event in progress:
        if "error" in event:
            cause = event["error"].strip()
            raise Unavailable(f"cannot get {tag}: {cause}. Set DOCKER_IMAGE to one that you have.")


def _host() -> str:
    if host := os.environ.get("DOCKER_HOST"):
        return host
    if not (context := _context()):
        raise Unavailable("Docker's current context does not exist. See `docker context ls`.")
    return str(context.Host)


def _context() -> Any:
    from docker.context import ContextAPI

    return ContextAPI.get_context(os.environ.get("DOCKER_CONTEXT"))


@cache
def _api(host: str) -> Any:
    import docker

    if host.startswith("ssh://"):
        raise Unavailable(
            f"pcc cannot reach Docker at {host}. Forward the engine's socket with `ssh -L` and set "
            "DOCKER_HOST to this end of it, or use the provider ssh."
        )
    context = None if os.environ.get("DOCKER_HOST") else _context()
    if context and context.Host == host and context.TLSConfig:
        return docker.APIClient(host, version="auto", tls=context.TLSConfig)
    environment, version = {**os.environ, "DOCKER_HOST": host}, "auto"
    if host.startswith("unix:"):
        # `auto` asks /version, for which podman runs the package manager: half a second a call.
        with docker.APIClient(host, version=docker.constants.DEFAULT_DOCKER_API_VERSION) as asker:
            answer = asker.get(f"{asker.base_url}/_ping", timeout=asker.timeout)
            version = answer.headers.get("API-Version", version)
    return docker.from_env(environment=environment, version=version).api


@contextmanager
def _container(place: BoxLocation, doing: str) -> Iterator[tuple[Any, str]]:
    with _failures(doing):
        yield _api(place.handle["host"]), place.handle["container"]


@contextmanager
def _failures(doing: str, kind: type[PccError] = PccError) -> Iterator[None]:
    from docker.credentials import StoreError
    from docker.errors import APIError, DockerException

    try:
        yield
    except APIError as error:
        said = " ".join(str(error.explanation).split())[:300].rstrip(".")
        raise kind(f"cannot {doing}. The engine says: {said}.") from error
    except (DockerException, StoreError, OSError) as error:
        for link in (error, error.__context__):
            if isinstance(link, StoreError):
                problem = f"cannot {doing}: a credential helper failed ({link})."
                raise kind(f"{problem} {_NO_HELPER}") from error
        cause: BaseException = error
        while cause.__context__:
            cause = cause.__context__
        why = getattr(cause, "strerror", None) or cause
        raise kind(f"cannot {doing} ({why}). Start the engine, or set DOCKER_HOST.") from error


PROVIDER: Provider = Docker()
