"""The copy of hooks/ and shell/ that users' files point to.

Its path is the same whichever Python or environment pcc is installed in, so an upgrade edits no
user's file. Beside it, `bin` links to this installation's commands, and `commands` holds those
alone, for a PATH that lacks them.
"""

import os
from collections.abc import Iterator
from contextlib import suppress

from pcc_common import places
from pcc_common.errors import PccError
from pcc_common.system import files, locks, log

IN_SH = "${XDG_DATA_HOME:-$HOME/.local/share}/pcc"
"""`places.user_data()` for a file that other machines and other people may share."""

_SHIPPED = ("hooks", "shell")
_STAMP = "stamp"


def is_intact() -> bool:
    if not os.path.exists(places.user_data(_STAMP)):
        return False
    return os.path.realpath(places.user_data("bin")) == os.path.realpath(places.commands()) and all(
        files.read(places.user_data(name)) == files.read(places.shipped(name))
        and (_is_script(name) <= os.access(places.user_data(name), os.X_OK))
        for name in _names(places.shipped())
    )


def other_installation() -> str | None:
    """Return the folder of commands that the copy links to, if it is another installation's."""
    link = places.user_data("bin")
    is_other = os.path.islink(link) and os.path.realpath(link) != os.path.realpath(
        places.commands()
    )
    return os.readlink(link) if is_other else None


def refresh_if_stale() -> None:
    try:
        if files.read(places.user_data(_STAMP)) not in (None, _fingerprint()):
            refresh()
    except (OSError, PccError) as error:
        log.fault("refreshing the installed hooks", error)


def refresh() -> None:
    """Write the copy again, file by file, since an agent may be running a hook at any moment."""
    with locks.hold("shipped-copy"):
        names = set(_names(places.shipped()))
        for name in names:
            path = places.user_data(name)
            mode = 0o755 if _is_script(name) else 0o644
            files.replace(path, files.read(places.shipped(name)) or b"", mode=mode)
            os.chmod(path, mode)
        for name in set(_names(places.user_data())) - names:
            os.unlink(places.user_data(name))
        _link(places.commands(), places.user_data("bin"))
        os.makedirs(places.user_data("commands"), exist_ok=True)
        for name in os.listdir(places.commands()):
            if name.startswith("pcc-") or name in ("pcc", "parallel-cc", "claude-parallel"):
                _link(f"../bin/{name}", places.user_data("commands", name))
        files.replace(places.user_data(_STAMP), _fingerprint())


def remove() -> None:
    import shutil

    with locks.hold("shipped-copy"):
        for name in (_STAMP, "bin"):
            with suppress(FileNotFoundError):
                os.unlink(places.user_data(name))
        for name in (*_SHIPPED, "commands"):
            shutil.rmtree(places.user_data(name), ignore_errors=True)
        with suppress(OSError):
            os.rmdir(places.user_data())


def _names(root: str) -> Iterator[str]:
    for top in _SHIPPED:
        for folder, _, names in os.walk(os.path.join(root, top)):
            yield from (os.path.relpath(os.path.join(folder, name), root) for name in names)


def _is_script(name: str) -> bool:
    return (files.read(places.shipped(name)) or b"").startswith(b"#!")


def _fingerprint() -> bytes:
    # Contents, not times: a wheel's files all carry one fixed date.
    names = sorted(_names(places.shipped()))
    contents = repr([(name, files.read(places.shipped(name))) for name in names])
    return os.fsencode(f"{places.commands()}\n{locks.file_name(contents)}\n")


def _link(target: str, path: str) -> None:
    scratch = f"{path}.{os.urandom(4).hex()}"
    os.symlink(target, scratch)
    os.replace(scratch, path)
