"""A small Python project that pip and uv install with no network, and environments for it."""

import os
import sys
import sysconfig
from pathlib import Path

from support import world

PYPROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "shop"
version = "1"
scripts = { shop = "shop:main" }
"""
CODE = "def main():\n    print({!r})\n"
FILES = {
    "pyproject.toml": PYPROJECT,
    "src/shop/__init__.py": CODE.format("ok"),
    ".gitignore": ".venv\n__pycache__\n",
}
BROKEN = {"src/shop/__init__.py": CODE.format("bad")}
INSTALL = {
    "pip": "python -m pip install -q --no-index --no-build-isolation --no-deps",
    "uv": "uv pip install -q --offline --no-build-isolation --no-deps",
}


def activate(prefix):
    """Make a virtualenv that also has our own pip and build backend, and activate it."""
    world.run(sys.executable, "-m", "venv", "--without-pip", prefix)
    [site] = Path(prefix).glob("lib/*/site-packages")
    (site / "tools.pth").write_text(sysconfig.get_path("purelib") + "\n")
    os.environ |= {"VIRTUAL_ENV": str(prefix), "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    return site


def imported_from(directory="/"):
    """Return the checkout whose code the active environment imports."""
    said = world.run("python", "-c", "import shop; print(shop.__file__)", cwd=directory).stdout
    return Path(said.strip()).parents[2]
