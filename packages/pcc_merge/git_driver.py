"""The resolver as a repository's git merge driver.

It is set as `merge.default`, which only applies to files with no `merge` attribute. Patterns in
info/attributes would override what the project's own .gitattributes says of its files.
"""

import os
import shlex

from pcc_common import places
from pcc_common.errors import Refused
from pcc_common.vcs import git
from pcc_common.vcs.repos import Repo

NAME = "pcc"


def install(repo: Repo) -> None:
    if (other := _default(repo)) not in (None, NAME, "text"):
        raise Refused(f"merge.default already names the driver {other!r}. Unset it, then install.")
    settings = {
        f"merge.{NAME}.name": "pcc's syntax-aware merge",
        f"merge.{NAME}.driver": _command(),
        "merge.default": NAME,
    }
    for key, value in settings.items():
        git.run(repo.key, "config", "--local", key, value)


def remove(repo: Repo) -> None:
    if git.ask(repo.key, "config", "--local", "merge.default") == NAME:
        git.run(repo.key, "config", "--local", "--unset", "merge.default")
    if git.ask(repo.key, "config", "--local", "--get-regexp", rf"^merge\.{NAME}\."):
        git.run(repo.key, "config", "--local", "--remove-section", f"merge.{NAME}")


def _default(repo: Repo) -> str | None:
    return git.ask(repo.key, "config", "merge.default")


def _command() -> str:
    program = shlex.quote(os.path.join(places.commands(), "pcc-merge")).replace("%", "%%")
    lines = "git merge-file --marker-size=%L -L ours -L base -L theirs"
    return "; ".join(
        [
            # A clean merge needs no Python.
            f"if ! {lines} -p %A %O %B >/dev/null 2>&1",
            f"then {program} file %O %A %B --path=%P --marker-size=%L >/dev/null",
            "case $? in 0) exit 0;; 1) grep -q '^<<<' %A && exit 1;; esac",
            # Were pcc to fail or be gone, git would leave our side with no sign of theirs.
            "fi",
            f"{lines} %A %O %B || exit 1",
        ]
    )
