import os
import shlex
import shutil
import subprocess

import pytest

from support import world

USUAL = ["cat", "date", "gzip", "mkdir", "mktemp", "mv", "readlink", "rm", "rmdir", "stat", "xargs"]


def busybox_tools():
    busybox = world.needs("busybox")
    return dict.fromkeys(subprocess.check_output([busybox, "--list"], text=True).split(), busybox)


def bsd_tools():
    """The tar and the hasher of macOS, under its shell."""
    tools = {name: shutil.which(name) for name in [*USUAL, "find"]}
    needed = {"tar": "bsdtar", "shasum": "shasum", "sh": "bash"}
    return tools | {name: world.needs(program) for name, program in needed.items()}


def system_tools():
    tools = {name: shutil.which(name) for name in [*USUAL, "find", "tar", "sha256sum", "shasum"]}
    return tools | {"sh": world.needs("dash"), "zstd": world.needs("zstd")}


@pytest.fixture(params=[system_tools, busybox_tools, bsd_tools], ids=lambda make: make.__name__)
def via(request, scratch):
    """A transport to a far side that has one set of tools and nothing else."""
    (folder := scratch / "far-bin").mkdir()
    for name, program in request.param().items():
        if program:
            os.symlink(program, folder / name)
    (scratch / "far-tmp").mkdir()
    environment = [f"PATH={folder}", f"TMPDIR={scratch}/far-tmp"]
    return shlex.join(["env", "-i", *environment, f"{folder}/sh", "-c"])
