"""Docker's API from a real podman, with a store, a socket and an image of its own."""

import os
import shutil
import signal
import subprocess
import tarfile
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from support import world

IMAGE = "localhost/pcc-test:latest"
NOBODY = 65534
STORAGE = """\
[storage]
driver = "vfs"
[storage.options]
ignore_chown_errors = "true"
"""
CONTAINERS = """\
[containers]
netns = "none"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
"""


@contextmanager
def engine(programs=(), add=None):
    """Yields the environment for `--provider docker`. The image is busybox and these PROGRAMS.

    ADD is given the path of the image's tar, to put more in it.
    Create boxes with --no-network: a network needs /dev/net/tun, which may be closed to this user.
    """
    podman = world.needs("podman")
    # Not under pytest's folder, which is closed to others and too long for a socket's name.
    home = Path(tempfile.mkdtemp(prefix="pcc-podman-", dir="/tmp"))
    config = {"storage.conf": STORAGE, "containers.conf": CONTAINERS}
    world.write(home / ".config/containers", config)
    (home / "run").mkdir(0o700)
    _root_file_system(home / "root.tar", programs)
    if add:
        add(home / "root.tar")
    options = {
        "cwd": home,
        "env": {"HOME": home, "XDG_RUNTIME_DIR": home / "run", "PATH": "/usr/sbin:/usr/bin:/bin"},
        "stdin": subprocess.DEVNULL,
    }
    if os.geteuid() == 0:
        world.run("chown", "-R", f"{NOBODY}:{NOBODY}", home)
        options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}

    def run(*arguments):
        return subprocess.run([podman, *arguments], capture_output=True, text=True, **options)

    service = None
    try:
        imported = run("import", "root.tar", IMAGE)
        if imported.returncode:
            world.missing(f"a podman that works unprivileged: {imported.stderr}")
        with open(home / "log", "w") as log:
            argv = [podman, "system", "service", "--time=0", f"unix://{home}/api.sock"]
            service = subprocess.Popen(argv, stdout=log, stderr=log, **options)
        world.eventually((home / "api.sock").exists)
        yield {"DOCKER_HOST": f"unix://{home}/api.sock", "DOCKER_IMAGE": IMAGE}
    finally:
        run("rm", "--all", "--force", "--time=0")
        if service:
            service.terminate()
            service.wait()
        _end_helpers(home)
        shutil.rmtree(home, ignore_errors=True)


def _end_helpers(home):
    """What this podman leaves behind: the holder of its namespace, and a monitor for each exec."""
    import psutil

    for process in psutil.process_iter(["environ"]):
        if (process.info["environ"] or {}).get("XDG_RUNTIME_DIR") == str(home / "run"):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    for note in home.glob("run/**/pause.pid"):
        with suppress(ProcessLookupError):
            os.kill(int(note.read_text()), signal.SIGKILL)


def _root_file_system(path, programs):
    busybox = world.needs("busybox")
    found = {Path(p).name: world.needs(p) for p in ("busybox", *programs)}
    linked = world.run("ldd", *found.values(), status=None).stdout.split()
    with tarfile.open(path, "w", dereference=True) as tar:
        for name, program in found.items():
            tar.add(program, f"bin/{name}")
        for library in {word for word in linked if word[0] == "/" and word[-1] != ":"}:
            tar.add(library)
        for applet in set(world.run(busybox, "--list").stdout.split()) - set(found):
            tar.addfile(_entry(f"bin/{applet}", type=tarfile.SYMTYPE, linkname="busybox"))
        tar.addfile(_entry("tmp", type=tarfile.DIRTYPE, mode=0o1777))
        tar.addfile(_entry("etc", type=tarfile.DIRTYPE, mode=0o755))


def _entry(name, **fields):
    entry = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(entry, field, value)
    return entry
