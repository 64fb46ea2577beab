"""The bwrap command line that gives a native box its own file system, user and processes."""

import os

from pcc_common.system.files import is_within
from pcc_sandbox.native.toolchains import SYSTEM, Toolchains

WORKDIR, HOME, RUN = "/work", "/home/box", "/run/pcc"
NOBODY = 65534


def user() -> tuple[int, int]:
    """Return the uid and gid of the box's processes, on the host as well as inside."""
    return (NOBODY, NOBODY) if os.geteuid() == 0 else (os.geteuid(), os.getegid())


def walls(*, network: bool, around_srt: bool) -> list[str]:
    """Return bwrap's arguments for the namespaces and the system's folders."""
    argv = ["--die-with-parent", "--unshare-ipc", "--unshare-uts", "--cap-drop", "ALL"]
    if os.geteuid() == 0:
        # In a user namespace root would still own root's files, /etc/shadow among them.
        argv += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    else:
        argv += ["--unshare-user"]
    if around_srt:
        # srt makes the pid namespace, and can mount its /proc only where the host's is whole.
        argv += ["--bind", "/proc", "/proc"]
    else:
        argv += ["--unshare-pid", "--new-session", "--proc", "/proc"]
    argv += ["--dev", "/dev", "--chmod", "1777", "/dev/shm"] + ["--unshare-net"] * (not network)
    for folder in SYSTEM:
        if os.path.islink(folder):
            argv += ["--symlink", os.readlink(folder), folder]
        elif os.path.isdir(folder):
            argv += ["--dir", folder, "--ro-bind", folder, folder]
    return argv


def as_user() -> list[str]:
    ids = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--inh-caps=-all"]
    return ["--", "setpriv", *ids] if os.geteuid() == 0 else ["--"]


def own_folders(folder: str) -> list[str]:
    uid, gid = user()
    accounts = {
        "passwd": f"root:x:0:0::/root:/bin/sh\nbox:x:{uid}:{gid}::{HOME}:/bin/sh\n",
        "group": f"root:x:0:\nbox:x:{gid}:\n",
    }
    argv = ["--dir", "/home", "--dir", "/run", "--dir", "/var", "--symlink", "/tmp", "/var/tmp"]
    for name, text in accounts.items():
        with open(f"{folder}/{name}", "w") as file:
            file.write(text)
            os.fchmod(file.fileno(), 0o644)
        argv += ["--ro-bind", f"{folder}/{name}", os.path.realpath(f"/etc/{name}")]
    for name, inside in (("work", WORKDIR), ("home", HOME), ("tmp", "/tmp")):
        argv += ["--bind", f"{folder}/{name}", inside]
    return [*argv, "--ro-bind", f"{folder}/run", RUN]


def moved(path: str) -> str:
    """Return where the box sees a path of the host.

    Its own /work and home stay free of the host's.
    """
    return f"/host{path}" if is_within(path, WORKDIR) or is_within(path, HOME) else path


def mounts(tools: Toolchains) -> list[str]:
    tools.show("/etc/resolv.conf")
    argv = []
    for private in tools.private:
        if os.path.isdir(private) and any(is_within(private, top) for top in SYSTEM):
            argv += ["--tmpfs", private]
    hidden = argv[1::2]
    bound: list[str] = []

    def is_there(path: str) -> bool:
        in_system = any(is_within(path, top) for top in SYSTEM)
        if in_system and not any(is_within(path, top) for top in hidden):
            return True
        return any(is_within(path, top) for top in bound)

    for path in sorted(tools.shown):
        if not is_there(path):
            bound.append(path)
            # Left to itself, bwrap would close the folders on the way to all but root.
            argv += ["--dir", os.path.dirname(moved(path)), "--ro-bind-try", path, moved(path)]
    for link, target in tools.links.items():
        if not is_there(link):
            argv += ["--dir", os.path.dirname(moved(link)), "--symlink", moved(target), moved(link)]
    return argv


def search_path(tools: Toolchains) -> tuple[list[str], list[str]]:
    """Return the box's PATH, and the mounts that repair links in it whose targets were moved."""
    path, argv = [], []
    for number, (entry, programs) in enumerate(tools.programs.items()):
        if mended := {name: moved(real) for name, real in programs.items() if moved(real) != real}:
            path.append(f"/host/links/{number}")
            argv += ["--dir", path[-1]]
            for name, target in mended.items():
                argv += ["--symlink", target, f"{path[-1]}/{name}"]
        path.append(moved(entry))
    return path, argv
