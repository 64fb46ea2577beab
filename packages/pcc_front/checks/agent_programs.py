"""The agents that are installed, and what pcc can do for each at its version."""

import re
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from pcc_common import agents, output
from pcc_common.caller import Caller
from pcc_common.system import children
from pcc_front.checks import OK, WARNING, Check

_WORKS = "briefing, claims, messages, activity, the radar, MCP tools and resume work"
_PATIENCE = 30


def installed(caller: Caller) -> Iterator[Check]:
    found = {name: path for name in agents.NAMES if (path := shutil.which(name))}
    if not found:
        title = agents.in_terminal(agents.DEFAULT).TITLE
        remedy = f"Install {title}, or start another agent with `pcc session run`."
        yield Check(agents.DEFAULT, WARNING, "not on PATH", remedy)
    with ThreadPoolExecutor() as pool:
        yield from pool.map(_check, found, found.values())


def _check(name: str, path: str) -> Check:
    adapter, place = agents.in_terminal(name), output.short_path(path)
    upgrade = f"Run `npm install -g {agents.named(name).PACKAGE}`."
    if not (version := _version(path)):
        return Check(name, WARNING, f"{place} does not say its version", upgrade)
    about = f"{version} at {place}"
    if tuple(map(int, version.split("."))) < adapter.TESTED:
        oldest = ".".join(map(str, adapter.TESTED))
        detail = f"{about}: before {oldest} it may lack pcc's hooks, or refuse their flags"
        without = f"`pcc session run -- env {name}` gives it a checkout without them."
        return Check(name, WARNING, detail, f"{upgrade} Until then, {without}")
    return Check(name, OK, f"{about}: {_WORKS}" + (f"; {adapter.LIMITS}" if adapter.LIMITS else ""))


def _version(path: str) -> str | None:
    with suppress(OSError, children.TimedOut):
        said = children.run([path, "--version"], cwd="/", timeout=_PATIENCE, place="session").stdout
        if found := re.search(rb"\d+(\.\d+)+", said):
            return found[0].decode()
    return None
