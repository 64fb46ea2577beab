"""Native boxes on another machine, reached with the user's own ssh."""

import json
import os
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pcc_common import places
from pcc_common.config import Config
from pcc_common.system import children, log
from pcc_sandbox import settings
from pcc_sandbox.channels.pipes import Pipes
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
from pcc_sandbox.remote.client import Call, Silence
from pcc_sandbox.retries import TransientError, retried

# ssh keeps the first value that it is given for an option, and the user's stand between these.
_FIRM = ("BatchMode=yes", "ForwardAgent=no", "ForwardX11=no", "ClearAllForwardings=yes")
_USUAL = ("RemoteCommand=none", "ConnectTimeout=10", "ServerAliveInterval=15")
# As sshd does to the surplus when many connect at once.
_DROPPED = re.compile("Connection (reset|closed)|closed by remote host|Broken pipe|no answer")
_LONGEST_SOCKET_PATH = 85


class Ssh:
    def offer(self, config: Config, network: bool) -> Capabilities:
        said = _ask(_route(config), "offer", network=network)
        return Capabilities(said["isolation"], said["network"])

    def foresee(self, config: Config, box_id: str) -> BoxLocation:
        return BoxLocation(_route(config) | {"box": box_id}, "", "")

    def create(self, config: Config, wish: BoxRequest) -> BoxLocation:
        route = _route(config)
        said = _ask(route, "create", wish=wish._asdict())
        kept_in = f"{route['host']}:{said['kept_in']}"
        return BoxLocation(route | said["handle"], said["workdir"], said["home"], kept_in)

    def state(self, place: BoxLocation) -> State:
        state: State = _about(place, "state")
        return state

    @retried
    def shell(self, place: BoxLocation) -> Channel:
        with _failures(place.handle["host"]):
            return Call(_Process(place.handle), "shell", folder=place.handle["folder"])

    def metrics(self, place: BoxLocation) -> Metrics:
        return Metrics(*map(_about(place, "metrics").get, Metrics._fields))

    def extend(self, place: BoxLocation, expires_at: float) -> float:
        _about(place, "extend", seconds=expires_at - time.time())
        return expires_at

    def pause(self, place: BoxLocation) -> None:
        _about(place, "pause")

    def resume(self, place: BoxLocation, expires_at: float) -> None:
        _about(place, "resume", seconds=expires_at - time.time())

    def stop(self, place: BoxLocation) -> None:
        _about(place, "stop")

    def remove(self, place: BoxLocation) -> None:
        if "folder" in place.handle:
            _about(place, "remove")
        else:
            with _failures(place.handle["host"]):
                Call(_Process(place.handle), "discard", id=place.handle["box"]).result()


def _route(config: Config) -> dict[str, str]:
    if not (host := config.get(settings.SSH_HOST)):
        raise Unavailable("ssh.host is not set. Set it to a machine that has pcc installed.")
    options = json.dumps(config.get(settings.SSH_OPTIONS))
    return {"host": host, "options": options, "command": config.get(settings.SSH_COMMAND)}


def _about(place: BoxLocation, verb: str, **arguments: object) -> Any:
    return _ask(place.handle, verb, folder=place.handle["folder"], **arguments)


@retried
def _ask(route: dict[str, str], verb: str, **arguments: object) -> Any:
    with _failures(route["host"]):
        return Call(_Process(route), verb, **arguments).result()


@contextmanager
def _failures(host: str) -> Iterator[None]:
    try:
        yield
    except Silence as silence:
        kind = TransientError if _DROPPED.search(str(silence)) else Unavailable
        raise kind(
            f"cannot run pcc on {host} ({silence}). Check that `ssh {host} pcc-sandbox --version` "
            "works without a question, or set ssh.command."
        ) from None


class _Process(Pipes):
    def __init__(self, route: dict[str, str]) -> None:
        argv = [
            *("ssh", "-T", *(f"-o{option}" for option in _FIRM), *json.loads(route["options"])),
            *(f"-o{option}" for option in (*_USUAL, *_sharing(route))),
            *("--", route["host"], f"{route['command']} _serve"),
        ]
        log.command(argv)
        try:
            # In a session of its own, so that Ctrl-C is ours to pass on to the command.
            self._ssh = children.start(argv, bufsize=0, stdin=children.PIPE, place="session")
        except FileNotFoundError:
            raise Unavailable("ssh is not installed. Install OpenSSH's client.") from None
        assert self._ssh.stdin and self._ssh.stdout and self._ssh.stderr
        with self._ssh.stdin as stdin, self._ssh.stdout as out, self._ssh.stderr as err:
            super().__init__(*(os.dup(stream.fileno()) for stream in (stdin, out, err)))

    def has_exited(self) -> bool:
        """Whether ssh has exited.

        Its stderr does not tell: the shared connection may keep that open.
        """
        return self._ssh.poll() is not None

    def status(self) -> int | None:
        return self._ssh.wait()

    def close(self) -> None:
        self._ssh.terminate()
        self._ssh.wait()
        super().close()


def _sharing(route: dict[str, str]) -> tuple[str, ...]:
    """Return ssh's options for sharing one connection.

    It serves every call of the next minute, and spares each a login.
    """
    name = zlib.crc32(os.fsencode(route["host"] + route["options"]))
    path = os.path.join(places.folder(), f"ssh-{name:08x}")
    if len(os.fsencode(path)) > _LONGEST_SOCKET_PATH or re.search(r'["%$\\]', path):
        return ()
    return "ControlMaster=auto", f'ControlPath="{path}"', "ControlPersist=60"


PROVIDER: Provider = Ssh()
