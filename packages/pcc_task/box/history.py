"""The commits that `--history` gives a box, unless they would show it what .pccignore keeps out."""

import io
import os
import posixpath
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pcc_common import places
from pcc_common.caller import Caller
from pcc_common.config import Config
from pcc_common.errors import UsageError
from pcc_common.state.workspaces import Workspace
from pcc_common.system import files, log
from pcc_common.vcs import git, ignore_rules
from pcc_common.vcs.repos import Repo
from pcc_common.work import branches
from pcc_task.state.spec import Spec
from pcc_task.state.tasks import Task

ADVICE = (
    "This repository has a single commit, made for this task, and no other branch. `git log` and "
    "`git diff main...HEAD` have nothing to show, because the task was run without `--history N`. "
    "If you need the history, say so in your answer.\n"
)
TIPS = "history"
"""A file in a task's folder: the real commits that its box was given."""
_SIZE_LIMIT = 512 << 20
_RULES = ".pccignore"


class History(NamedTuple):
    tips: dict[str, str]
    """Commits by the branch that they are to be on in the box. The task's own is first."""
    archive: bytes
    """A tar of the pack and the `shallow` file, laid out as in a git directory."""


def check(caller: Caller, spec: Spec) -> None:
    """Refuse now what `pack` would refuse for every task."""
    base = git.commit(spec.checkout, spec.base or "HEAD") or ""
    tips = {"HEAD": base} | _default_tip(caller.repo, caller.config)
    with _fetched(caller.repo, tips, spec.history) as folder:
        _require_nothing_hidden(folder, tips, [spec.checkout])


def pack(repo: Repo, config: Config, spec: Spec, workspace: Workspace) -> History:
    own = {workspace.branch: git.text(workspace.path, "rev-parse", "HEAD")}
    tips, buffer = own | _default_tip(repo, config), io.BytesIO()
    with _fetched(repo, tips, spec.history) as folder:
        _require_nothing_hidden(folder, tips, [spec.checkout, workspace.path])
        with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as archive:
            for name in ("objects/pack", "shallow"):
                if os.path.exists(path := os.path.join(folder, name)):
                    archive.add(path, name)
    return History(tips, buffer.getvalue())


def given_to(task: Task) -> list[str]:
    """Return the tips of the history that the task's box has."""
    return (files.read(task.file(TIPS)) or b"").decode().split()


def _default_tip(repo: Repo, config: Config) -> dict[str, str]:
    default = branches.default(repo, config)
    tip = next(iter(branches.tips(repo, default).values()), None)
    return {default: tip} if tip else {}


@contextmanager
def _fetched(repo: Repo, tips: dict[str, str], depth: int) -> Iterator[str]:
    """Give a bare repository that has DEPTH commits of each tip."""
    with tempfile.TemporaryDirectory(prefix="history-", dir=places.folder("tmp")) as folder:
        kind = "sha1" if len(next(iter(tips.values()))) == 40 else "sha256"
        git.run(folder, "init", "-q", "--bare", "--template=", f"--object-format={kind}")
        settings = ("fetch.unpackLimit=1", "protocol.version=2", "protocol.file.allow=always")
        flags = [word for setting in settings for word in ("-c", setting)]
        fetch = ("fetch", "-q", "--no-tags", "--no-auto-gc", "--update-shallow", f"--depth={depth}")
        _git(folder, *flags, *fetch, repo.key, *set(tips.values()))
        packs = os.scandir(os.path.join(folder, "objects/pack"))
        if sum(entry.stat().st_size for entry in packs) > _SIZE_LIMIT:
            raise UsageError(f"--history {depth} comes to over 512 MiB. Ask for fewer commits.")
        yield folder


def _git(folder: str, *args: str) -> list[str]:
    return git.fields(folder, "--git-dir=.", *args)


def _require_nothing_hidden(folder: str, tips: dict[str, str], checkouts: list[str]) -> None:
    listing = ("log", "-z", "-m", "--root", "--no-renames", "--name-only", "--format=")
    paths = set(filter(None, _git(folder, *listing, *tips.values(), "--")))
    folders = {"/".join(path.split("/")[:n]) for path in paths for n in range(path.count("/") + 1)}
    hidden = set()
    for checkout in checkouts:
        for parent in folders:
            if os.path.isfile(file := os.path.join(checkout, parent, _RULES)):
                rules, prefix = ignore_rules.read(file, code="config"), posixpath.join(parent, "")
                below = (path for path in paths if path.startswith(prefix))
                hidden |= {path for path in below if rules.match_file(path.removeprefix(prefix))}
    if hidden:
        raise UsageError(
            f"--history would give the box {log.listed(sorted(hidden))}, which {_RULES} keeps out. "
            "Leave --history out, or ask for fewer commits if those files are gone."
        )
