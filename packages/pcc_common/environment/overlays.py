"""A virtualenv for one checkout, laid over a Python environment that checkouts share.

It has every package of the shared one, but its editable installs lead to this checkout, and what
is installed into it stays in it. It lies in the checkout's git directory, and goes with that.
"""

import json
import os
import shlex
from contextlib import suppress
from glob import escape, glob

from pcc_common.environment import other_checkouts, python_installs
from pcc_common.errors import PccError
from pcc_common.system import children, files, locks
from pcc_common.vcs.repos import Checkout

FOLDER = "pcc-env"
_MARK = b"\n# Written by pcc.\n"
_OURS = ("pcc", "parallel-cc", "claude-parallel")
_ABOUT = "pcc-overlay.json"
_CREATE = """
import json, os, site, sys, sysconfig, venv
venv.create(sys.argv[1], symlinks=True, prompt=sys.argv[2])
sites = [path for path in sys.path if path.endswith("-packages")]
scripts = [os.path.dirname(sys.executable), sysconfig.get_path("scripts")]
if site.ENABLE_USER_SITE:
    scripts.append(site.getuserbase() + "/bin")
print(json.dumps({"python": sys.executable, "sites": sites, "scripts": scripts}))
"""


def path_of(python: str, checkout: Checkout) -> str:
    return os.path.join(checkout.git_dir, FOLDER, locks.file_name(os.path.dirname(python)))


def shared_python(folder: str) -> str | None:
    """Return the Python that an overlay lies over, if FOLDER is the bin folder of one."""
    about = files.read(os.path.join(os.path.dirname(folder), _ABOUT))
    return str(json.loads(about)["python"]) if about else None


def has_packages(overlay: str) -> bool:
    """Whether anything was installed into it."""
    site = f"{escape(overlay)}/lib/*/site-packages"
    return bool(glob(f"{site}/*.dist-info") or glob(f"{site}/easy-install.pth"))


def make(python: str, checkout: Checkout) -> str:
    """Create CHECKOUT's overlay for PYTHON, or bring it up to date, and return its path."""
    overlay = path_of(python, checkout)
    with locks.hold("overlay", checkout.repo.key):
        is_whole = os.path.exists(f"{overlay}/bin/python") and files.read(f"{overlay}/{_ABOUT}")
        about = json.loads(is_whole or _create(python, overlay, checkout))
        [site] = glob(f"{escape(overlay)}/lib/*/site-packages")
        _write(site, _start_up_files(about["sites"], checkout))
        scripts = _scripts(about["scripts"], f"{overlay}/bin/python")
        if not other_checkouts.locate_code(__file__, checkout):
            # pcc's own commands must outlive this checkout, which one of them may remove.
            scripts = {name: text for name, text in scripts.items() if not name.startswith(_OURS)}
        _write(f"{overlay}/bin", scripts)
    return overlay


def _create(python: str, overlay: str, checkout: Checkout) -> bytes:
    import shutil

    shutil.rmtree(overlay, ignore_errors=True)
    argv = [python, "-E", "-c", _CREATE, overlay, os.path.basename(checkout.path)]
    done = children.run(argv, cwd=checkout.git_dir)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise PccError(
            f"{python} cannot make a virtualenv for {checkout.path} ({said}). "
            "Deactivate its environment, or take it off PATH."
        )
    about = done.stdout.splitlines()[-1]
    files.replace(f"{overlay}/{_ABOUT}", about)
    return about


def _start_up_files(sites: list[str], checkout: Checkout) -> dict[str, bytes]:
    """Return the overlay's .pth files and import hooks, by name.

    A folder that a .pth file names is not searched for more of them, so the shared ones never run.
    """
    foreign = python_installs.from_elsewhere(sites, checkout)
    copied = [place.ours for install, place in foreign.items() if not install.is_editable]
    sources = [f"{top}/src" if os.path.isdir(f"{top}/src") else top for top in copied]
    wanted = {"pcc-.pth": os.fsencode("\n".join([*sources, *sites]))}
    for number, site in enumerate(sites):
        for path in python_installs.start_up_files(site):
            moved = {i.source: place.ours for i, place in foreign.items() if i.file == path}
            name, text = os.path.basename(path), os.fsdecode(files.read(path) or b"")
            lines = [_redirected(line, name, site, moved) for line in text.splitlines()]
            name = name if name.endswith(".py") else f"pcc-{number}-{name}"
            wanted.setdefault(name, os.fsencode("\n".join(lines)))
    return wanted


def _redirected(line: str, file_name: str, site: str, moved: dict[str, str]) -> str:
    if file_name.endswith(".py") or line.startswith(("import", "#")) or not line.strip():
        for old, new in moved.items():
            line = line.replace(f"'{old}'", repr(new)).replace(f'"{old}"', repr(new))
        return line
    return moved.get(line.strip()) or os.path.join(site, line.strip())


def _scripts(folders: list[str], python: str) -> dict[str, bytes]:
    """Return, for each Python script in FOLDERS, a script that runs it with PYTHON."""
    wanted: dict[str, bytes] = {}
    for folder in filter(os.path.isdir, dict.fromkeys(folders)):
        for entry in list(os.scandir(folder)):
            with suppress(OSError), open(entry.path, "rb") as file:
                head = file.read(1024)
                # Where its path is long or has a space, the interpreter is on the second line.
                named = b"".join(head.split(b"\n")[: 2 if b"'''exec'" in head else 1])
                if head.startswith(b"#!") and os.fsencode(f"{folders[0]}/python") in named:
                    wanted.setdefault(entry.name, launcher(python, entry.path))
    return wanted


def launcher(*argv: str) -> bytes:
    """Return a script that runs ARGV with its own arguments."""
    return os.fsencode(f'#!/bin/sh\nexec {shlex.join(argv)} "$@"')


def write_launchers(checkout: Checkout, launchers: dict[str, bytes]) -> str:
    """Make a folder for PATH that holds LAUNCHERS by name, and return it."""
    folder = os.path.join(checkout.git_dir, FOLDER, "commands")
    os.makedirs(folder, exist_ok=True)
    _write(folder, launchers)
    return folder


def _write(folder: str, wanted: dict[str, bytes]) -> None:
    """Make pcc's own files in FOLDER be WANTED, and leave whatever an installer put there."""
    for name in {*os.listdir(folder), *wanted}:
        path = os.path.join(folder, name)
        if os.path.islink(path) or os.path.isdir(path):
            continue
        old = files.read(path)
        if old is not None and not old.endswith(_MARK):
            continue
        if name not in wanted:
            os.unlink(path)
        elif old != wanted[name] + _MARK:
            with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o777), "wb") as file:
                file.write(wanted[name] + _MARK)
