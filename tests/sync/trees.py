"""Running pcc-sync, and reading the trees that it leaves."""

import os
import shlex
import stat
from pathlib import Path

from support import world

ODD_NAMES = [
    "-rf",
    "@list",
    "#hash",
    " space ",
    "new\nline",
    "ends\n",
    "cr\r",
    "back\\nslash",
    'it\'s "$(touch pwned)" `x` *?[a] %s',
    "naïve/日本語",
    "x" * 255,
    "/".join(["deep" * 10] * 8),
]


def tree(root):
    """{name: (mode, bytes) or ("link", target)} for all but .git."""
    found = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(folder, name) for name in folders + files if name != ".git"):
            mode, name = path.lstat().st_mode, str(path.relative_to(root))
            if stat.S_ISLNK(mode):
                found[name] = ("link", os.readlink(path))
            elif stat.S_ISREG(mode):
                found[name] = (stat.S_IMODE(mode), path.read_bytes())
    return found


def texts(root):
    return {name: data.decode() for name, (kind, data) in tree(root).items() if kind != "link"}


def sync(*args, via=None, **options):
    """{path: status} of the file records, and the totals."""
    *files, totals = world.records("pcc-sync", *args, *(["--via", via] if via else []), **options)
    assert totals["type"] == "sync"
    return {file["path"]: file["status"] for file in files}, totals


def fails(*args, status=3):
    """The one line that it said."""
    said = world.run("pcc-sync", *args, status=status).stderr
    assert said.count("\n") == 1 and "unexpected" not in said.split(":")[1], said
    return said


def transport(script):
    """A --via that runs SCRIPT, in which $1 is the far command."""
    return shlex.join(["sh", "-c", script, "transport"])
