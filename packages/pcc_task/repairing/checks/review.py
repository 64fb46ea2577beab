"""All the checks on one repair."""

from typing import NamedTuple

from pcc_common.system import log
from pcc_task.repairing.checks import changed_settings, lost_work, weakened_tests
from pcc_task.repairing.checks.versions import Versions, marker_count
from pcc_task.repairing.combination import Combination


class Review(NamedTuple):
    touched: list[str]
    """The paths that the agent changed."""
    unsettled: list[str]
    """Those that still have conflict markers."""
    keeps_own_change: bool
    objections: list[str]
    """Why a person must look. Each can follow "the repair"."""


def review(
    directory: str, given: Combination, repaired: str, *, began: str, test: str | None
) -> Review:
    """Judge the tree REPAIRED. What the target gained since the commit BEGAN is others' work."""
    run = changed_settings.programs(test or "")
    revisions = (began, given.fork, given.tip, given.onto, given.commit, repaired)
    files = Versions.read(directory, revisions, given.conflicts, [*run, "package.json"])
    keeps = lost_work.keeps_own_change(files)
    objections = [] if keeps else ["leaves nothing of the workspace's own change"]
    if undone := lost_work.undone_paths(files):
        objections.append(f"undoes work that others landed in {log.listed(undone)}")
    objections += weakened_tests.objections(files, changed_settings.are_tests(files, run))
    if settings := changed_settings.changed_paths(files, run):
        objections.append(f"changes the test command or its settings in {log.listed(settings)}")
    return Review(files.touched, _unsettled(files), keeps, objections)


def _unsettled(files: Versions) -> list[str]:
    """A file may have markers of its own, as an example or as a test's data."""
    return [
        path
        for path in sorted({*files.touched, *files.conflicts})
        if marker_count(files.repaired.text(path))
        > max(marker_count(side.text(path)) for side in (files.own, files.target))
    ]
