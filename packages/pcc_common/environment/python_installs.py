"""Finding Python environments, and the installs in them that lead to a project's source.

It only reads files, since starting an interpreter would be too slow for a hook.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob
from typing import NamedTuple

from pcc_common.environment import other_checkouts
from pcc_common.environment.other_checkouts import Elsewhere
from pcc_common.system import files
from pcc_common.vcs.repos import Checkout


class Install(NamedTuple):
    file: str
    """The file in site-packages that names the source."""
    source: str
    """The path, as that file spells it."""
    is_editable: bool


def interpreter(folder: str) -> str | None:
    """Return the Python in FOLDER, an entry of PATH."""
    paths = (os.path.join(folder, name) for name in ("python3", "python"))
    return next((path for path in paths if os.path.isabs(path) and os.access(path, os.X_OK)), None)


def site_folders(prefix: str) -> list[str]:
    """Return each site-packages that the Python under PREFIX may read."""
    config = files.read(f"{prefix}/pyvenv.cfg")
    # A version manager has its shims beside the versions that it installed.
    tops = ["", "/local", "/versions/*", "/installs/python/*"] if config is None else [""]
    patterns = [f"{escape(prefix)}{top}/lib/p*/*-packages" for top in tops]
    if config is None or re.search(rb"(?i)include-system-site-packages\s*=\s*true", config):
        home = escape(os.path.expanduser("~"))
        patterns.append(f"{home}/.local/lib/python*/site-packages")
        patterns.append(f"{home}/Library/Python/*/lib/python/site-packages")
        if base := re.search(rb"(?m)^home\s*=\s*(.+)/bin$", config or b""):
            patterns.append(f"{escape(os.fsdecode(base[1]))}/lib/p*/*-packages")
    return [folder for pattern in patterns for folder in sorted(glob(pattern))]


def start_up_files(site: str) -> list[str]:
    """Return the .pth files of SITE, and the import hooks of editable installs that they load."""
    return [
        f"{site}/{name}"
        for name in _names(site)
        if name.endswith((".pth", ".egg-link")) or (name.endswith(".py") and "editable" in name)
    ]


def _names(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def installs(site: str) -> Iterator[Install]:
    """Yield the folders from which packages were installed into SITE."""
    for path in start_up_files(site):
        content = b""
        with suppress(OSError):
            content = files.read(path) or b""
        for line in map(str.strip, os.fsdecode(content).splitlines()):
            if path.endswith(".py") or line.startswith("import"):
                for _, quoted in re.findall(r"""(['"])(/.+?)\1""", line):
                    yield Install(path, quoted, True)
            elif line and not line.startswith("#"):
                yield Install(path, line, True)
    origins = (f"{site}/{n}/direct_url.json" for n in _names(site) if n.endswith(".dist-info"))
    for path in (path for path in origins if os.access(path, os.R_OK)):
        from urllib.parse import unquote

        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            origin = json.loads(files.read(path) or b"")
            if not origin["dir_info"].get("editable"):
                yield Install(path, unquote(origin["url"]).removeprefix("file://"), False)


def from_elsewhere(sites: list[str], checkout: Checkout) -> dict[Install, Elsewhere]:
    """Return the installs in SITES that are of another checkout's code."""
    found = {}
    for site in sites:
        for install in installs(site):
            if place := other_checkouts.locate_code(os.path.join(site, install.source), checkout):
                found[install] = place
    return found


def environments_in(top: str) -> list[str]:
    """Return the environments that lie in the folder TOP, or are linked from it."""
    return list(filter(other_checkouts.is_environment, (f"{top}/{name}" for name in _names(top))))
