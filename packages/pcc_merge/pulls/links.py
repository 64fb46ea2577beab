"""The part of a pull request's description that links those of sibling workspaces."""

import json
import re

from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state import workspaces
from pcc_common.system import locks, log
from pcc_common.vcs import forge
from pcc_common.vcs.forge import Pull
from pcc_common.vcs.repos import Repo
from pcc_common.work import branches
from pcc_common.work.branches import Refs
from pcc_merge.pulls.opening import GH_TIMEOUT

_MOST_OPEN = 1000
_START, _END = "<!-- pcc:siblings -->", "<!-- /pcc:siblings -->"
_SECTION = re.compile(rf"\s*{_START}.*?{_END}", re.DOTALL)


class Links:
    """Gathers a batch, so that each description is edited once and not once for every sibling."""

    def __init__(self) -> None:
        self.batches: dict[tuple[str, str], tuple[Caller, set[str]]] = {}

    def add(self, caller: Caller, pull: Pull) -> None:
        if pull.is_open:
            _, names = self.batches.setdefault((caller.repo.key, pull.target), (caller, set()))
            names.add(pull.branch)

    def write(self) -> None:
        for (key, target), (caller, names) in self.batches.items():
            try:
                with locks.hold("pr-links", key):
                    _link(caller, target, names)
            except PccError as error:
                log.say(f"the pull requests are open, but do not all link each other: {error}")


def _link(caller: Caller, target: str, batch: set[str]) -> None:
    repo = caller.repo
    others = {branches.of(w) for w in workspaces.open_in(caller.db, repo.key)} - batch
    refs = Refs(repo)
    tips, remote = refs.commits, refs.remote_of(target)
    listed = forge.pulls(repo, remote=remote, state="open", limit=_MOST_OPEN, timeout=GH_TIMEOUT)
    names = batch | others.intersection(pull.branch for pull in listed)
    family = [
        pull
        for name in sorted(names)
        for pull in forge.pulls(repo, name, remote=remote, timeout=GH_TIMEOUT)
        # A stranger's fork may have a branch of the same name.
        if pull.is_open
        and pull.target == target
        and (not pull.from_fork or pull.head == tips.get(f"refs/heads/{name}"))
    ]
    for pull in family:
        body = _with_links(pull.body, sorted(p.number for p in family if p is not pull))
        if body != pull.body:
            _describe(repo, pull, body)


def _describe(repo: Repo, pull: Pull, body: str) -> None:
    # `gh pr edit` also reads the pull request's projects, which many logins may not.
    request = (f"pulls/{pull.number}", "--method=PATCH", "--input=-")
    forge.api(repo, pull.url, *request, stdin=json.dumps({"body": body}), timeout=GH_TIMEOUT)


def _with_links(body: str, numbers: list[int]) -> str:
    """Return BODY with links to NUMBERS. Only what lies between the marks is changed."""
    listing = "".join(f"- #{number}\n" for number in numbers)
    section = f"\n\n{_START}\nWorked on in parallel with:\n{listing}{_END}" if numbers else ""
    return _SECTION.sub(section, body, count=1) if _SECTION.search(body) else body + section
