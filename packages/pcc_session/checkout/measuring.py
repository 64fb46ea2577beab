"""How far a workspace is from its target, and how much room it takes."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log
from pcc_common.vcs import commits, git
from pcc_common.work import snapshots
from pcc_session.checkout import hidden_changes, unlanded_work


class Measure(NamedTuple):
    tip: str | None
    ahead: int | None
    behind: int | None
    dirty: bool | None
    about: str | None = None


def measure_all(caller: Caller, found: list[Workspace]) -> list[Measure]:
    targets: dict[str, list[str]] = {}
    for name, workspace in {w.target: w for w in found if w.is_open}.items():
        with suppress(PccError):
            tips = list(dict.fromkeys(unlanded_work.target_commits(caller, workspace)))
            is_behind = len(tips) == 2 and git.is_ancestor(workspace.repo, *tips)
            targets[name] = tips[1:] if is_behind else tips
    with ThreadPoolExecutor() as pool:
        measures = list(pool.map(lambda w: _measure(w, targets.get(w.target, [])), found))
    own_tips = [
        m.tip if m.tip != w.base and m.ahead != 0 else None
        for m, w in zip(measures, found, strict=True)
    ]
    subjects = commits.subjects(caller.repo, filter(None, own_tips))
    return [
        measure._replace(about=subjects.get(tip or "") or measure.about)
        for measure, tip in zip(measures, own_tips, strict=True)
    ]


def _count(workspace: Workspace, tip: str, targets: list[str]) -> tuple[int, int]:
    """Return how far TIP is behind the first of TARGETS, and its commits that have not landed."""
    if tip == targets[0]:
        return 0, 0
    both_ways = ("rev-list", "--count", "--left-right", f"{targets[0]}...{tip}")
    behind, ahead = map(int, git.text(workspace.repo, *both_ways).split())
    # A landing that rebased them left the workspace with the commits' old ids.
    landed, commit, elsewhere = workspace.landed_tip, workspace.landed_commit, targets[1:]
    if ahead and landed and commit and git.is_ancestor(workspace.repo, commit, targets[0]):
        elsewhere.append(landed)
    if ahead and elsewhere:
        own = ("rev-list", "--count", "--ignore-missing", tip, "--not", targets[0], *elsewhere)
        ahead = int(git.text(workspace.repo, *own))
    return behind, ahead


def _measure(workspace: Workspace, targets: list[str]) -> Measure:
    """Measure against the target's newest commits. A status check that fails counts as dirty."""
    if not (checkout := workspace.checkout):
        return _measure_branch(workspace, targets)
    tip, behind, ahead, dirty = None, None, None, True
    changed: list[str] = []
    with suppress(PccError, OSError):
        # Its first line is `# branch.oid COMMIT`, which spares a process.
        status = git.fields(checkout.path, *snapshots.STATUS, "--branch", "--no-ahead-behind")
        tip = status[0].split()[-1].removeprefix("(initial)")
        changed = [change.path for change in snapshots.changes(checkout, status)]
        dirty = bool(changed) or hidden_changes.has_hidden_edits(checkout)
    if checkout.operation == "rebase":
        # HEAD has only the commits that are replayed so far.
        return _measure_branch(workspace, targets)._replace(dirty=dirty)
    with suppress(PccError, OSError):
        if (tip := tip or git.commit(checkout.path, "HEAD")) and targets:
            behind, ahead = _count(workspace, tip, targets)
    return Measure(tip, ahead, behind, dirty, log.listed(changed, 3) or None)


def _measure_branch(workspace: Workspace, targets: list[str]) -> Measure:
    """Measure the commits of its branch, which outlast its folder."""
    with suppress(PccError, OSError):
        branch = f"refs/heads/{workspace.branch}"
        if workspace.is_open and targets and (tip := git.commit(workspace.repo, branch)):
            behind, ahead = _count(workspace, tip, targets)
            return Measure(tip, ahead, behind, None)
    return Measure(workspace.tip, None, None, None)


def disk_bytes(top: str) -> int:
    total = 0
    for folder, _, present in os.walk(top):
        for name in present:
            with suppress(FileNotFoundError):
                total += os.lstat(os.path.join(folder, name)).st_blocks * 512
    return total
