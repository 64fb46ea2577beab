"""A template's set-up from the cache, against the same from nothing, with real packages.

The index is on loopback, which favours the first start. The E2B stand-in is too, which favours the
second: across a real network the archive has further to go.
"""

import os
import re
import sys
import sysconfig
import tarfile
from pathlib import Path
from unittest import mock

from bench import pairs
from support import boxes, podman, world
from templates import index, projects

NODE, PYTHON = "node-20-typescript", "python-3.12-fastapi"
WHEELS = ("fastapi", "uvicorn", "httpx", "pytest", "ruff", "tabulate")


def measure(scratch):
    os.environ.update(projects.with_our_python(scratch))
    os.chdir(world.make_repo(scratch / "repo", projects.NODE | projects.PYTHON))
    with index.serving() as server, mock.patch.dict(os.environ, server.variables):
        for kind, name in (("srt", "native"), ("e2b", "e2b")):
            with boxes.provider(kind, scratch):
                yield from (_figure(name, template) for template in (NODE, PYTHON))
        world.run(sys.executable, "-m", "pip", "download", "-d", scratch / "wheels", *WHEELS)
        with _engine_with_python(scratch) as engine, boxes.using(engine):
            yield _figure("docker", PYTHON, "--provider", "docker", "--no-network")


def _figure(provider, template, *flags):
    def start(expected):
        done = world.run("pcc-sandbox", "create", "--name", "b", "--template", template, *flags)
        world.run("pcc-sandbox", "kill", "b")
        return float(re.search(f"was {expected} in ([0-9.]+)s", done.stderr)[1])

    world.run("pcc-sandbox", "templates", "clear", template)
    cold, warm = start("set up"), start("restored from the cache")
    what, detail = f"second set-up, {template}, {provider}", f"{warm:.1f} s / {cold:.1f} s"
    return pairs.Figure(what, warm / cold, "x the first", 0.5, detail)


def _engine_with_python(scratch):
    """Containers here have no network, so the image has this Python and a folder of wheels."""
    python, library = os.path.realpath(sys.executable), sysconfig.get_path("stdlib")
    compiled = [*Path(library).glob("lib-dynload/*.so"), python, world.COMMANDS / "ruff"]
    compiled += Path(sysconfig.get_path("platlib")).glob("pydantic_core/*.so")
    linked = re.findall(r"(/\S+) \(0x", world.run("ldd", *compiled, status=None).stdout)
    world.write(scratch, {"pip.conf": "[global]\nno-index = true\nfind-links = /wheels\n"})

    def needed(entry):
        return None if re.search(r"/(site-packages|test|config-3[^/]*)$", entry.name) else entry

    def add(image):
        with tarfile.open(image, "a", dereference=True) as tar:
            there = {f"/{name}" for name in tar.getnames()}
            for path in {
                python,
                library,
                *linked,
                *Path("/usr/share").glob("python-wheels"),
            } - there:
                tar.add(path, filter=needed)
            tar.add(scratch / "wheels", "wheels")
            tar.add(scratch / "pip.conf", "etc/pip.conf")
            link = tarfile.TarInfo("bin/python")
            link.type, link.linkname = tarfile.SYMTYPE, python
            tar.addfile(link)

    return podman.engine(add=add)
