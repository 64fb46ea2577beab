"""The command that is a native box: bubblewrap, bubblewrap around srt, or on macOS srt alone."""

import json
import os
import shutil
import sys
from typing import NamedTuple

from pcc_common import places, repos
from pcc_sandbox import hosts
from pcc_sandbox.native import bubblewrap
from pcc_sandbox.native.toolchains import Toolchains
from pcc_sandbox.provider import BOOT, Wish

HERE = os.path.dirname(__file__)
_SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin"]


class Launch(NamedTuple):
    """Kept in the box's folder, so that a box starts again as it first did."""

    argv: list[str]
    workdir: str
    home: str


def plan(folder: str, wish: Wish, srt: str | None) -> Launch:
    private = [os.path.expanduser("~"), places.home(), os.path.dirname(folder)]
    tools = Toolchains(os.environ.get("PATH", ""), private + _current_checkout())
    _put(folder, "init.sh", _read("init.sh"))
    if sys.platform == "linux":
        return _in_bubblewrap(folder, wish, srt, tools)
    assert srt
    return _in_srt_alone(folder, wish, srt, tools)


def _in_bubblewrap(folder: str, wish: Wish, srt: str | None, tools: Toolchains) -> Launch:
    run = bubblewrap.RUN
    command = ["/bin/sh", f"{run}/init.sh", run, BOOT]
    if srt:
        # The files are bubblewrap's business. Guarding none, srt puts no placeholders among them.
        network = {"allowedDomains": wish.allowed_hosts, "deniedDomains": []}
        rules = {"disabled": True, "denyRead": [], "allowWrite": ["/"], "denyWrite": []}
        settings = {"network": network | {"allowAllUnixSockets": True}, "filesystem": rules}
        _put(folder, "srt.json", json.dumps(settings))
        local = [host for host in wish.allowed_hosts if hosts.is_loopback(host.rpartition(":")[0])]
        program = bubblewrap.moved(os.path.realpath(srt))
        command = [program, "--settings", f"{run}/srt.json", "--", *command, *local]
    path, links = bubblewrap.search_path(tools)
    variables = {name: bubblewrap.moved(value) for name, value in tools.variables.items()}
    argv = [
        shutil.which("bwrap") or "bwrap",
        *bubblewrap.walls(network=wish.network, around_srt=bool(srt)),
        *bubblewrap.own_folders(folder),
        *bubblewrap.mounts(tools),
        *links,
        *("--remount-ro", "/", "--chdir", "/tmp"),
        *bubblewrap.as_user(),
        *command,
    ]
    env = _environment(wish, path, bubblewrap.HOME, "/tmp", variables)
    return Launch([*env, *argv], bubblewrap.WORKDIR, bubblewrap.HOME)


def _in_srt_alone(folder: str, wish: Wish, srt: str, tools: Toolchains) -> Launch:
    work, home, tmp, run = (f"{folder}/{name}" for name in ("work", "home", "tmp", "run"))
    others = ["/Users", "/Volumes", "/private/tmp", "/private/var/folders"]
    settings = {
        "network": {
            "allowedDomains": wish.allowed_hosts,
            "deniedDomains": [],
            "allowLocalBinding": wish.network,
        },
        "filesystem": {
            "denyRead": [*tools.private, *others],
            "allowRead": [work, home, tmp, run, *sorted(tools.shown)],
            "allowWrite": [work, home, tmp, run],
            "denyWrite": [],
            "allowGitConfig": True,
        },
    }
    with open(f"{folder}/srt.json", "w") as file:
        json.dump(settings, file)
    env = _environment(wish, list(tools.programs), home, tmp, tools.variables)
    command = ["/bin/sh", f"{run}/init.sh", run, BOOT]
    return Launch([*env, srt, "--settings", f"{folder}/srt.json", "--", *command], work, home)


def _environment(
    wish: Wish, path: list[str], home: str, tmp: str, more: dict[str, str]
) -> list[str]:
    variables = {
        "PATH": ":".join(dict.fromkeys(path + _SYSTEM_PATH)),
        "HOME": home,
        "USER": "box",
        "LANG": "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8",
        "PCC_BOX": wish.id,
        "PCC_TMPDIR": tmp,
    }
    return ["env", "-i", *(f"{name}={value}" for name, value in (variables | more).items())]


def _current_checkout() -> list[str]:
    try:
        checkout = repos.find(os.getcwd())
    except FileNotFoundError:
        return []
    return [checkout.path, checkout.repo.root] if checkout else []


def _read(name: str) -> str:
    with open(os.path.join(HERE, name)) as file:
        return file.read()


def _put(folder: str, name: str, text: str) -> None:
    with open(f"{folder}/run/{name}", "w") as file:
        file.write(text)
        os.fchmod(file.fileno(), 0o644)
