"""Boxes on this machine, inside bubblewrap or srt. Each is a folder and a process group."""

import json
import math
import os
import shutil
import signal
import sys
import time
from contextlib import suppress

from pcc_common import places
from pcc_common.config import Config
from pcc_common.errors import PccError, explain
from pcc_common.system import children, files, log, processes
from pcc_sandbox import settings
from pcc_sandbox.native import bubblewrap, pipes, process_tree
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

_GET_SRT = "Run `npm install -g @anthropic-ai/sandbox-runtime`."


class Native:
    def offer(self, config: Config, network: bool) -> Capabilities:
        if sys.platform == "linux":
            _check_bubblewrap()
        elif os.geteuid() == 0:
            raise Unavailable("srt would run commands as root. Run pcc as an ordinary user.")
        if _srt(config, network):
            return Capabilities("srt", "allow_list" if network else "none")
        return Capabilities("bubblewrap", "open" if network else "none")

    def foresee(self, config: Config, box_id: str) -> BoxLocation:
        return BoxLocation({"folder": folder_of(config, box_id)}, "", "")

    def create(self, config: Config, wish: BoxRequest) -> BoxLocation:
        try:
            return self._create(config, wish)
        except OSError as error:
            raise Unavailable(f"{explain(error)} Or set native.root to another folder.") from error

    def _create(self, config: Config, wish: BoxRequest) -> BoxLocation:
        from pcc_sandbox.native import launch

        folder = folder_of(config, wish.id)
        os.makedirs(folder, 0o700)
        try:
            os.mkfifo(f"{folder}/door", 0o600)
            os.mkdir(f"{folder}/run")
            os.chmod(f"{folder}/run", 0o755)
            _make_own(f"{folder}/work", 0o755)
            _make_own(f"{folder}/home", 0o700)
            plan = launch.plan(folder, wish, _srt(config, wish.network))
            with open(f"{folder}/command.json", "w") as file:
                json.dump(plan.argv, file)
            _start(folder, time.time() + wish.lifetime)
        except BaseException:
            process_tree.end(folder)
            delete(folder)
            raise
        return BoxLocation({"folder": folder}, plan.workdir, plan.home, f"{folder}/work")

    def state(self, place: BoxLocation) -> State:
        folder = place.handle["folder"]
        if not pipes.ring(folder):
            return "stopped" if os.path.isdir(folder) else "gone"
        return "paused" if files.read(f"{folder}/deadline") == b"paused\n" else "running"

    def shell(self, place: BoxLocation) -> Channel:
        return pipes.PipeChannel(place.handle["folder"])

    def metrics(self, place: BoxLocation) -> Metrics:
        folder = place.handle["folder"]
        size = children.run(["du", "-sk", folder]).stdout.split()
        return Metrics(*process_tree.load(folder), int(size[0]) * 1024 if size else None)

    def extend(self, place: BoxLocation, expires_at: float) -> float:
        _set_deadline(place.handle["folder"], math.ceil(expires_at))
        return expires_at

    def pause(self, place: BoxLocation) -> None:
        _set_deadline(place.handle["folder"], "paused")
        process_tree.send(place.handle["folder"], signal.SIGSTOP)

    def resume(self, place: BoxLocation, expires_at: float) -> None:
        folder = place.handle["folder"]
        if pipes.ring(folder):
            process_tree.send(folder, signal.SIGCONT)
            self.extend(place, expires_at)
        elif os.path.isdir(folder):
            _start(folder, expires_at)
        else:
            raise PccError(f"{folder} has been deleted. Create another box.")

    def stop(self, place: BoxLocation) -> None:
        process_tree.end(place.handle["folder"])

    def remove(self, place: BoxLocation) -> None:
        folder = place.handle["folder"]
        # Its maker died before it wrote down the keeper, which only its clock can end now.
        if os.path.isdir(folder) and not files.read(f"{folder}/keeper"):
            _set_deadline(folder, 0)
        self.stop(place)
        delete(folder)


def folder_of(config: Config, box_id: str) -> str:
    root = os.path.expanduser(config.get(settings.NATIVE_ROOT) or places.home("boxes"))
    return os.path.join(os.path.realpath(root), box_id)


def _srt(config: Config, network: bool) -> str | None:
    """Return the srt to use, if any. With no network to filter, bubblewrap alone does as much."""
    wanted = config.get(settings.NATIVE_ISOLATION) if sys.platform == "linux" else "srt"
    if wanted == "bubblewrap" or (sys.platform == "linux" and not network):
        return None
    srt = shutil.which("srt")
    # Another program of that name edits subtitles.
    if not srt or not (wanted == "srt" or "sandbox-runtime" in os.path.realpath(srt)):
        if wanted == "srt":
            raise Unavailable(f"srt is not installed. {_GET_SRT}")
        return None
    needed = ("node", "socat", "rg") if sys.platform == "linux" else ("node", "rg")
    if missing := [program for program in needed if not shutil.which(program)]:
        raise Unavailable(f"srt needs {' and '.join(missing)}. Install what is missing.")
    return srt


def _check_bubblewrap() -> None:
    if not (program := shutil.which("bwrap")):
        raise Unavailable("bubblewrap is not installed. Install the package `bubblewrap`.")
    walls = bubblewrap.walls(network=True, around_srt=False)
    trial = [program, *walls, *bubblewrap.as_user(), "/bin/sh", "-c", ":"]
    done = children.run(trial)
    if done.returncode:
        raise Unavailable(
            f"bubblewrap cannot isolate here ({_last_line(done.stderr)}). "
            "Allow it to make namespaces, or use another provider."
        )


def _start(folder: str, expires_at: float) -> None:
    # Toolchains may be mounted under /tmp, which must hold no link that the box left as a trap.
    delete(f"{folder}/tmp")
    _make_own(f"{folder}/tmp", 0o1777)
    _set_deadline(folder, math.ceil(expires_at))
    with open(f"{folder}/command.json") as file:
        script = os.path.join(os.path.dirname(pipes.__file__), "keeper.sh")
        argv = ["/bin/sh", script, folder, *json.load(file)]
    log.command(argv)
    with open(f"{folder}/door", "r+b", buffering=0) as door, open(f"{folder}/log", "wb") as said:
        keeper = children.start(
            argv,
            stdin=door,
            stdout=said,
            stderr=said,
            cwd=f"{folder}/tmp",
            env={"PATH": os.environ.get("PATH", "") + os.pathsep + os.defpath},
            place="session",
            umask=0o022,
        )
    with open(f"{folder}/keeper", "w") as file:
        file.write(f"{keeper.pid} {processes.identify(keeper.pid) or ''}")
    try:
        pipes.PipeChannel(folder).close()
    except PccError:
        if time.time() < expires_at:
            cause = _last_line(files.read(f"{folder}/log") or b"")
            raise Unavailable(f"the box did not start ({cause}). Use another provider.") from None


def _set_deadline(folder: str, deadline: object) -> None:
    with open(f"{folder}/deadline.new", "w") as file:
        file.write(f"{deadline}\n")
    os.replace(f"{folder}/deadline.new", f"{folder}/deadline")


def _make_own(path: str, mode: int) -> None:
    os.mkdir(path)
    os.chown(path, *bubblewrap.user())
    os.chmod(path, mode)


def delete(path: str) -> None:
    with suppress(OSError):
        os.rmdir(path)
    # Go's module cache, for one, is made of folders that cannot be written.
    for argv in (["rm", "-rf"], ["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
        if os.path.lexists(path):
            children.run([*argv, path])
    if os.path.lexists(path):
        raise PccError(f"cannot delete all of {path}. Delete it by hand.")


def _last_line(said: bytes) -> str:
    return said.decode(errors="replace").strip().rpartition("\n")[2][:200] or "it gave no reason"


PROVIDER: Provider = Native()
