"""Where pcc keeps things, and where it was installed."""

import os
import sys


def _xdg(variable: str, default: str) -> str:
    base = os.environ.get(variable, "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(default), "pcc")


def home(*parts: str) -> str:
    """A path under $PCC_HOME. `hooks/pcc-hook` has the same rule in sh."""
    base = os.environ.get("PCC_HOME") or _xdg("XDG_STATE_HOME", "~/.local/state")
    return os.path.join(os.path.abspath(base), *parts)


def folder(*parts: str) -> str:
    """A private folder under $PCC_HOME, made if it is missing."""
    os.makedirs(home(), mode=0o700, exist_ok=True)
    os.makedirs(home(*parts), mode=0o700, exist_ok=True)
    return home(*parts)


def user_config(*parts: str) -> str:
    return os.path.join(_xdg("XDG_CONFIG_HOME", "~/.config"), *parts)


def user_data(*parts: str) -> str:
    return os.path.join(_xdg("XDG_DATA_HOME", "~/.local/share"), *parts)


def shipped(*parts: str) -> str:
    """A path under hooks/ or shell/: inside the package once installed, else in the clone."""
    package = os.path.dirname(os.path.abspath(__file__))
    share = os.path.join(package, "share")
    root = share if os.path.isdir(share) else os.path.dirname(os.path.dirname(package))
    return os.path.join(root, *parts)


def commands() -> str:
    """The folder of this installation's console scripts."""
    for program in (os.path.realpath(sys.argv[0]), sys.executable):
        directory = os.path.dirname(program)
        if os.path.exists(os.path.join(directory, "pcc-session")):
            return directory
    import sysconfig

    return sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user"))
