"""Calling the functions of guest.sh, for services that give a bare machine with root in it."""

import os
from functools import cache

WORKDIR, HOME, CONTROL = "/work", "/home/box", "/workspace/.pcc"
NEEDS = "It needs sh, setpriv, setsid and the usual tools."


def argv(call: str, *arguments: str) -> list[str]:
    return ["/bin/sh", "-c", f"{_functions()}\n{call}", "pcc-sandbox", *arguments]


@cache
def _functions() -> str:
    with open(os.path.join(os.path.dirname(__file__), "guest.sh")) as file:
        return "\n".join(line for line in map(str.strip, file) if line and line[0] != "#")
