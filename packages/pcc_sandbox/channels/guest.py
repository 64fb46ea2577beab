"""Calling the functions of guest.sh, for services that give a bare machine with root in it."""

import os
from functools import cache

from pcc_sandbox.provider import Unavailable

WORKDIR, HOME, CONTROL = "/work", "/home/box", "/workspace/.pcc"


def unfit(said: str) -> Unavailable:
    """Make the error for an image that cannot be set up. SAID is what `set_up` printed."""
    needs = "It needs sh, setpriv, setsid and the usual tools."
    return Unavailable(f"the image cannot be set up ({said[-200:]}). {needs}")


def argv(call: str, *arguments: str) -> list[str]:
    return ["/bin/sh", "-c", f"{functions('channels/guest.sh')}\n{call}", "pcc-sandbox", *arguments]


@cache
def functions(name: str) -> str:
    """Read one of this package's sh files, without comments: it is sent with every call."""
    with open(os.path.join(os.path.dirname(os.path.dirname(__file__)), name)) as file:
        return "\n".join(line for line in map(str.strip, file) if line and line[0] != "#")
