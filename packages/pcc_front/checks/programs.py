"""The programs that pcc needs, and those that it can use."""

import os
import platform
import re
import shutil
from collections.abc import Iterator

from pcc_common import __version__, output, places
from pcc_common.caller import Caller
from pcc_common.system import log
from pcc_common.vcs import git
from pcc_front.checks import BROKEN, OFF, OK, WARNING, Check
from pcc_front.routing import toolbox
from pcc_front.routing.forwarding import sibling

_OLDEST_GIT = (2, 38)


def own(caller: Caller) -> Iterator[Check]:
    folder = places.commands()
    about = f"{__version__} on Python {platform.python_version()}, in {output.short_path(folder)}"
    found = shutil.which("parallel-cc")
    if not os.access(os.path.join(folder, "claude-parallel"), os.X_OK):
        yield Check("pcc", BROKEN, f"{folder} lacks claude-parallel", "Install pcc again.")
    elif not found:
        remedy = "Run `pcc install --alias`, or add that folder to PATH."
        yield Check("pcc", WARNING, f"{about}, which is not on PATH", remedy)
    elif others := _of_other_installations(folder):
        remedy = "Remove one of the two, or put this one first on PATH."
        yield Check("pcc", WARNING, f"{about}; PATH leads to {log.listed(others, 2)}", remedy)
    else:
        yield Check("pcc", OK, about)


def _of_other_installations(folder: str) -> list[str]:
    """Return the commands on PATH that have one of our names and are not those in FOLDER."""
    names = ["parallel-cc", "pcc", "claude-parallel", *(f"pcc-{tool}" for tool in toolbox.TOOLS)]
    return [
        found
        for name in names
        if (found := shutil.which(name))
        if os.path.realpath(found) != os.path.realpath(os.path.join(folder, name))
    ]


def git_version(caller: Caller) -> Iterator[Check]:
    said = git.text("/", "version").removeprefix("git version ")
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < _OLDEST_GIT:
        yield Check("git", BROKEN, f"{said} is too old", "Install git 2.38 or later.")
    else:
        yield Check("git", OK, said)
    if caller.in_repository and not git.commit(caller.checkout.path, "HEAD"):
        yield Check("repository", WARNING, "has no commit", "Make one: a workspace starts from it.")


def optional(caller: Caller) -> Iterator[Check]:
    if found := shutil.which("gh"):
        yield Check("gh", OK, output.short_path(found))
    else:
        yield Check("gh", OFF, "not on PATH", "Install GitHub's CLI for pull requests.")


def providers(caller: Caller) -> Iterator[Check]:
    reply = sibling("sandbox").ask("providers", directory=caller.directory)
    if usable := [provider["name"] for provider in reply.records if provider["usable"]]:
        yield Check("boxes", OK, ", ".join(usable))
    else:
        yield Check(
            "boxes", OFF, "no provider is usable", "For tasks, see `pcc sandbox providers`."
        )


def why_no_box(caller: Caller) -> str | None:
    """Return what this machine lacks for a box of its own, or None if some provider is usable."""
    reply = sibling("sandbox").ask("providers", directory=caller.directory)
    if any(provider["usable"] for provider in reply.records):
        return None
    reasons = (provider["reason"] for provider in reply.records if provider["name"] == "native")
    return str(next(reasons, reply.error))
