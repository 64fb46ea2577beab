"""Inspecting a candidate: a workspace's commits on top of their target."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from pcc_common.vcs import git
from pcc_common.vcs.repos import Repo
from pcc_merge.inspection import duplicates, markers, migrations, undoing
from pcc_merge.inspection.diffs import Diff, Objects
from pcc_merge.inspection.findings import DUPLICATE, MARKERS, UNDOES, Clash, Finding

Party = tuple[str, str, str]
"""The name of some landed work, and the target's commits before and after it."""


def inspect_combined(
    repo: Repo,
    *,
    tip: str,
    onto: str,
    candidate: str,
    began: str | None,
    target: str,
    parties: Iterable[Party] = (),
    name: str | None = None,
) -> list[Finding]:
    """Return what is wrong with CANDIDATE, which is TIP replayed on ONTO.

    The other side is all that reached ONTO since the commit BEGAN, even if TIP has since been
    rebased onto it, less what the workspace NAME landed itself. PARTIES is read only for a finding.
    """
    objects = Objects(repo.key)
    findings = [
        Finding(MARKERS, path, None, None, None, f"{path} has a conflict marker on line {line}.")
        for path, line in markers.added(objects, onto, candidate)
    ]
    if began == onto:
        return findings
    fork = onto if tip == candidate else git.ask(repo.key, "merge-base", tip, onto) or onto
    if began != fork and not (began and git.commit(repo.key, began)):
        began = fork
    landed, work = objects.diff(began, onto), objects.diff(onto, candidate)
    owners = _Owners(objects, parties, target)

    def is_own(commit: str) -> bool:
        return name != target and owners.of(commit) == name

    commits = undoing.Range(began, fork, onto, tip, candidate)
    for path, commit in undoing.undone(objects, commits, landed, work, is_own):
        other = owners.of(commit)
        message = f"{path} loses the change that {other} made in {commit[:10]}."
        if not any(found[:3] == (UNDOES, path, other) for found in findings):
            findings.append(Finding(UNDOES, path, other, commit, None, message))
    marked = {finding.path for finding in findings if finding.kind == MARKERS}
    for clash in clashes(objects, landed, work):
        origin = _origin(objects, clash, f"{began}..{onto}")
        if clash.path not in marked and not (origin and is_own(origin)):
            other = owners.of(origin) if origin else target
            message = f"{clash.path} clashes with {other}: {clash.problem}."
            findings.append(Finding(clash.kind, clash.path, other, origin, clash.name, message))
    return findings


def clashes(objects: Objects, first: Diff, second: Diff) -> Iterator[Clash]:
    """Yield what both of two changes add. SECOND starts where FIRST ends."""
    yield from duplicates.between(objects, first, second)
    yield from migrations.between(objects, first, second)


def _origin(objects: Objects, clash: Clash, revisions: str) -> str | None:
    """Return the commit that most likely made the other side's addition."""
    log = ("--literal-pathspecs", "log", "--no-show-signature", "--reverse", "--format=%H")
    searches = [[f"-S{clash.name.rpartition('.')[2] or clash.name}"]] * (clash.kind == DUPLICATE)
    for search in (*searches, []):
        if commits := objects.text(*log, *search, revisions, "--", clash.other_path).split():
            return commits[0]
    return None


class _Owners:
    """Whose landing brought each commit."""

    def __init__(self, objects: Objects, parties: Iterable[Party], target: str) -> None:
        self._objects, self._given, self._target = objects, parties, target
        self._known: dict[str, str] = {}

    @cached_property
    def _unread(self) -> list[Party]:
        return list(self._given)

    def of(self, commit: str) -> str:
        while commit not in self._known and self._unread:
            name, before, after = self._unread.pop()
            listed = self._objects.text("rev-list", "--ignore-missing", after, f"^{before}")
            self._known |= dict.fromkeys(listed.split(), name)
        return self._known.get(commit, self._target)
