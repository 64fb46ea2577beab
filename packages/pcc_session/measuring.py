"""How far a workspace is from its target, and how much room it takes."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from pcc_common import git, snapshots
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.workspaces import Workspace
from pcc_session import contents, standing


class Measure(NamedTuple):
    tip: str | None
    ahead: int | None
    behind: int | None
    dirty: bool | None


def measure_all(caller: Caller, found: list[Workspace]) -> list[Measure]:
    targets: dict[str, str | None] = {}
    for name, workspace in {w.target: w for w in found if w.is_open}.items():
        with suppress(PccError):
            targets[name] = next(iter(standing.target_commits(caller, workspace)), None)
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda w: _measure(w, targets.get(w.target)), found))


def _measure(workspace: Workspace, target: str | None) -> Measure:
    """Against the commit TARGET. A status check that fails counts as dirty."""
    if not (checkout := workspace.checkout):
        return Measure(workspace.tip, None, None, None)
    tip, behind, ahead, dirty = git.commit(checkout.path, "HEAD"), None, None, True
    with suppress(PccError, OSError):
        if tip == target:
            behind = ahead = 0
        elif tip and target:
            counts = git.text(
                checkout.path, "rev-list", "--count", "--left-right", f"{target}...{tip}"
            )
            behind, ahead = map(int, counts.split())
        dirty = bool(
            snapshots.changes(checkout) or contents.hidden_edits(checkout, contents.index(checkout))
        )
    return Measure(tip, ahead, behind, dirty)


def disk_bytes(top: str) -> int:
    total = 0
    for folder, _, present in os.walk(top):
        for name in present:
            with suppress(FileNotFoundError):
                total += os.lstat(os.path.join(folder, name)).st_blocks * 512
    return total
