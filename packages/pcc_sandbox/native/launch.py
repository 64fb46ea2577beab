"""The command that is a native box: bubblewrap, bubblewrap around srt, or on macOS srt alone."""

import json
import os
import shutil
import sys
from typing import NamedTuple

from pcc_common import places
from pcc_common.system import urls
from pcc_common.vcs import repos
from pcc_sandbox.native import bubblewrap
from pcc_sandbox.native.toolchains import Toolchains
from pcc_sandbox.provider import BOOT, BoxRequest

HERE = os.path.dirname(__file__)
_SRT_HOME = "/run/srt"
_SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin"]


class Launch(NamedTuple):
    argv: list[str]
    workdir: str
    home: str


def plan(folder: str, wish: BoxRequest, srt: str | None) -> Launch:
    private = [os.path.expanduser("~"), places.home(), os.path.dirname(folder)]
    tools = Toolchains(os.environ.get("PATH", ""), private + _current_checkout())
    _put(folder, "init.sh", _read("init.sh"))
    if sys.platform == "linux":
        return _in_bubblewrap(folder, wish, srt, tools)
    assert srt
    return _in_srt_alone(folder, wish, srt, tools)


def _in_bubblewrap(folder: str, wish: BoxRequest, srt: str | None, tools: Toolchains) -> Launch:
    run = bubblewrap.RUN
    command = _first_process(run, bubblewrap.HOME, "/tmp")
    if srt:
        # The files are bubblewrap's business. Guarding none, srt puts no placeholders among them.
        network = {"allowedDomains": wish.allowed_hosts, "deniedDomains": []}
        rules = {"disabled": True, "denyRead": [], "allowWrite": ["/"], "denyWrite": []}
        settings = {"network": network | {"allowAllUnixSockets": True}, "filesystem": rules}
        _put(folder, "srt.json", json.dumps(settings))
        local = [host for host in wish.allowed_hosts if urls.is_loopback(host.rpartition(":")[0])]
        program = bubblewrap.moved(os.path.realpath(srt))
        command = [program, "--settings", f"{run}/srt.json", "--", *command, *local]
    path, links = bubblewrap.search_path(tools)
    variables = {name: bubblewrap.moved(value) for name, value in tools.variables.items()}
    argv = [
        *_environment(wish, path, _SRT_HOME, variables),
        shutil.which("bwrap") or "bwrap",
        *bubblewrap.walls(network=wish.network, around_srt=bool(srt)),
        *bubblewrap.own_folders(folder),
        *bubblewrap.mounts(tools),
        *links,
        *("--perms", "1777", "--tmpfs", _SRT_HOME, "--remount-ro", "/", "--chdir", "/tmp"),
        *bubblewrap.as_user(),
        *command,
    ]
    return Launch(argv, bubblewrap.WORKDIR, bubblewrap.HOME)


def _in_srt_alone(folder: str, wish: BoxRequest, srt: str, tools: Toolchains) -> Launch:
    work, home, tmp, run = (f"{folder}/{name}" for name in ("work", "home", "tmp", "run"))
    others = ["/Users", "/Volumes", "/private/tmp", "/private/var/folders"]
    pipes = [f"{run}/*/{name}" for name in ("out", "err", "status")]
    settings = {
        "network": {
            "allowedDomains": wish.allowed_hosts,
            "deniedDomains": [],
            "allowLocalBinding": wish.network,
        },
        "filesystem": {
            "denyRead": [*tools.private, *others],
            "allowRead": [work, home, tmp, run, *sorted(tools.shown), *tools.links],
            "allowWrite": [work, home, tmp, *pipes],
            "denyWrite": [],
            "allowGitConfig": True,
        },
        "allowPty": True,
        # Go programs, gh among them, check certificates through trustd.
        "enableWeakerNetworkIsolation": wish.network,
    }
    _put(folder, "srt.json", json.dumps(settings))
    env = _environment(wish, list(tools.programs), "/tmp", tools.variables)
    command = _first_process(run, home, tmp)
    return Launch([*env, srt, "--settings", f"{run}/srt.json", "--", *command], work, home)


def _first_process(run: str, home: str, tmp: str) -> list[str]:
    return ["env", f"HOME={home}", f"TMPDIR={tmp}", "/bin/sh", f"{run}/init.sh", run, BOOT]


def _environment(
    wish: BoxRequest, path: list[str], srt_home: str, more: dict[str, str]
) -> list[str]:
    """Build the environment in which the box starts.

    srt has the network, so it must not start in a home where the box may have left files.
    """
    variables = {
        "PATH": ":".join(dict.fromkeys(path + _SYSTEM_PATH)),
        "HOME": srt_home,
        "TMPDIR": srt_home,
        "USER": "box",
        "LANG": "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8",
        "PCC_BOX": wish.id,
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
